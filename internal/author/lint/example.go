package lint

import (
	"fmt"
	"strings"

	"github.com/leitplanke/planke/internal/rule"
)

// example returns a short subject that a pattern matches.
func example(pattern string) string {
	head := strings.TrimRight(pattern, "*")
	if head == "" || strings.ContainsAny(head[len(head)-1:], "/.:=-_") {
		head = pattern
	} else if head != pattern {
		head = strings.TrimSuffix(head, " ")
	}
	return strings.NewReplacer("*", "x", "?", "x").Replace(strings.ReplaceAll(head, "**", "*"))
}

// call names the call of a permission with a subject.
func call(permission, subject string) string {
	switch {
	case permission == rule.Bash && subject == "x", permission == "*":
		return "`make`"
	case permission == rule.Bash:
		return "`" + subject + "`"
	case subject == "x":
		return "any " + permission + " call"
	}
	return "`" + permission + " " + subject + "`"
}

// sample names a call that a rule is about, without any variable's value.
func sample(r *rule.Rule) string { return call(r.Permission, example(r.Shown())) }

// is says what an action does to a call.
func is(a rule.Action) string {
	return [...]string{rule.Deny: "is denied", rule.Ask: "asks", rule.Allow: "is allowed"}[a]
}

// show returns a rule much as it was written.
func show(r *rule.Rule) string {
	if r.Pattern == "*" {
		return fmt.Sprintf("%q: %q", r.Permission, r.Action)
	}
	return fmt.Sprintf("%q: %q", r.Shown(), r.Action)
}
