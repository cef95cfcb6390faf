package eval

import (
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
)

// This file finds the allows that were written as exceptions to an ask or deny.

// isException reports whether rule allow was written as an exception to rule strict, and covers
// the given spelling. After a deny of kubectl delete *, an allow for kubectl -n dev delete * is an
// exception, and one for kubectl -n dev * is not. An allow that comes before the deny counts only
// if it names another command and is narrower, as npm test* is beside npm run *.
func (l *list) isException(allow, strict int, spelling string) bool {
	if l.List[allow].Action != rule.Allow || l.catchAll(allow) {
		return false
	}
	pattern, later := l.commands[strict].form(), allow > strict
	for _, excepted := range spellingsWithin(l.commands[allow].form(), pattern) {
		narrower := excepted.otherCommand && !rule.Match(excepted.text, pattern)
		counts := later || narrower
		if counts && rule.Match(excepted.text, spelling) {
			return true
		}
	}
	return false
}

// spellingsWithin reads the pattern allow as a command, and returns each spelling
// of it that the pattern strict matches.
func spellingsWithin(allow, strict string) (found []spellingMatch) {
	words, _ := split(allow)
	for len(words) > 1 && strings.Contains(words[0], "=") {
		words = words[1:]
	}
	if len(words) == 0 {
		return nil
	}
	all := forms(program.Parse(words))
	if last, open := strings.CutSuffix(words[len(words)-1], "*"); open && last != "" {
		parted := slices.Concat(words[:len(words)-1], []string{last, "*"}) // npm test* is npm test *, too
		all = append(all, forms(program.Parse(parted))[1:]...)
	}
	for n, inv := range all {
		if sourced := n > 0 && strings.Contains(inv.Args[0], "/"); sourced {
			bare := strings.TrimPrefix(join(inv.Args), "./")
			if rule.Match(strict, bare) || rule.Match(strict, "./"+bare) {
				found = append(found, spellingMatch{text: bare}, spellingMatch{text: "./" + bare})
			}
		}
		if !isAboutProgram(strict, inv, nil) {
			continue
		}
		if text, ok := respell(strict, inv, false); ok {
			found = append(found, spellingMatch{text: text, otherCommand: n > 0})
		}
	}
	return found
}

// A launcherAllow is an allow that names a launcher and the command that it
// starts, as npx prisma generate does.
type launcherAllow struct {
	index   int    // in the list
	command string // the pattern from the command on
	matches bool   // that part matches the command
}

// launcherAllows returns the rules of the list that have allowed a launcher of
// the command, and that name the command too.
func (l *list) launcherAllows(s *spelled) (allows []launcherAllow) {
	for _, launcher := range s.launchers {
		command, matches := s.partOf(launcher.allow)
		if command == "" {
			continue
		}
		if i := slices.IndexFunc(l.List, func(e rule.Entry) bool { return e.Rule == launcher.allow }); i >= 0 {
			allows = append(allows, launcherAllow{i, command, matches})
		}
	}
	return allows
}

// partOf returns the part of a launcher's allow that is about the command, or
// "" if the allow is nil or does not name it.
func (s *spelled) partOf(allow *rule.Rule) (part string, matches bool) {
	if allow == nil {
		return "", false
	}
	words := strings.Fields(strings.NewReplacer(`'`, "", `"`, "").Replace(allow.Pattern))
	for i := 1; i < len(words) && !matches; i++ {
		word := strings.TrimRight(words[i], "*")
		name, _, _ := strings.Cut(path.Base(word), "@") // without its version
		if name != path.Base(s.Args[0]) && !slices.Contains(s.Names, name) {
			continue
		}
		part = strings.Join(append([]string{s.Program + words[i][len(word):]}, words[i+1:]...), " ")
		matches = rule.Match(part, s.plain) || slices.ContainsFunc(s.alike, func(spelling string) bool {
			return rule.Match(part, spelling)
		})
	}
	return part, matches
}

// overruled reports whether a later allow spells out both a launcher and what
// rule i is about, as rtk git status * does after git *. Neither rtk * nor rtk
// git * spells out git push *.
func (t matcher) overruled(i int) bool {
	strict := t.commands[i].form()
	return slices.ContainsFunc(t.launchers, func(allow launcherAllow) bool {
		if allow.index < i || !allow.matches {
			return false
		}
		return rule.Match(strict, stem(allow.command)) || len(spellingsWithin(allow.command, strict)) > 0
	})
}

// needsNoAllow reports whether only a specific rule can stop the command, because it is part of
// the shell or its launcher's allow covers it. An allow for sudo rm -rf cache * does not cover the
// removal of another file.
func (t matcher) needsNoAllow() bool {
	leftOut := t.s.oneOperand && slices.ContainsFunc(t.launchers, func(allow launcherAllow) bool {
		return !allow.matches && len(operandsOf(allow.command)) == 1
	})
	covered := t.s.covered && !leftOut
	return covered || t.s.NeedsNoRule
}
