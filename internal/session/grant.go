package session

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
)

// A Grant is a pattern that "always" allows.
type Grant struct {
	Permission string `json:"permission"`
	Pattern    string `json:"pattern"`
}

// Rule returns the grant as a rule.
func (g Grant) Rule() rule.Rule {
	return rule.Rule{Permission: g.Permission, Pattern: g.Pattern, Action: rule.Allow}
}

// IsHost reports whether the grant is for connections to a host or a socket, and
// not for URLs. Such a grant is saved in planke.json.
func (g Grant) IsHost() bool {
	isSocket, isHost := filepath.IsAbs(g.Pattern), !strings.Contains(g.Pattern, "/")
	return g.Permission == rule.WebFetch && g.Pattern != "*" && (isSocket || isHost)
}

// AboutConnection reports whether a check is about a connection that a command
// makes, and not about a URL in a call.
func AboutConnection(r eval.Reason) bool { return Grant{r.Permission, r.Subject}.IsHost() }

// Offers returns what "always" would grant for the reasons of an ask.
func Offers(reasons []eval.Reason) []Grant {
	var offers []Grant
	for _, r := range reasons {
		if g := (Grant{r.Permission, r.Always}); g.Pattern != "" && !slices.Contains(offers, g) {
			offers = append(offers, g)
		}
	}
	return offers
}

// applyGrants lifts an ask if one of the grants covers it. It is for the checks
// that are no part of a call's text, such as a loop or a connection; the
// evaluator applies grants to all others.
func applyGrants(policy *eval.Policy, grants []rule.Rule, r eval.Reason) eval.Reason {
	if r.Action != rule.Ask || r.Always == "" {
		return r
	}
	for _, g := range grants {
		if g.Permission == r.Permission && covers(policy, g.Pattern, r) {
			return allowedBy(r, g.Pattern, eval.FromGrant, grantSource)
		}
	}
	return r
}

// grantSource stands for a rule's place in a check that a grant has allowed.
const grantSource = "grant"

// allowedBy turns an ask into an allow by another pattern.
func allowedBy(r eval.Reason, pattern string, origin eval.Origin, source string) eval.Reason {
	r.Action, r.Pattern, r.Origin, r.Source, r.Always = rule.Allow, pattern, origin, source, ""
	return r
}

func covers(policy *eval.Policy, pattern string, r eval.Reason) bool {
	if pattern == r.Always {
		return true
	}
	if r.Command != nil {
		return policy.Covers([]string{pattern}, r.Command)
	}
	if r.Permission == rule.WebFetch {
		return CoversHost(pattern, r.Always)
	}
	return rule.Match(pattern, r.Always)
}
