package rule

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/leitplanke/planke/internal/unknown"
)

var matchTests = []struct {
	pattern, subject string
	must, may        bool
}{
	{"git push *", "git push", true, true},
	{"git push *", "git pushx", false, false},
	{"git push **", "git push", false, false},
	{"a * b", "a b", false, false},
	{"*", "a\nb/c", true, true},
	{"a?c", "aäc", true, true},
	{"a?c", "ac", false, false},
	{"[ab]", "a", false, false},
	{"git *", "git " + unknown.Words, true, true},
	{"git push *", "git " + unknown.Text, false, true},
	{"git push -f", "git " + unknown.Text, false, false},
	{"git push -f", "git " + unknown.Words, false, true},
	{"kill -9", "kill " + unknown.Number, false, false},
	{"kill 1", "kill " + unknown.Number, false, true},
	{"t?st", "t" + unknown.Text + "st", false, true},
	{strings.Repeat("*a", 50) + "b", strings.Repeat("a", 5000), false, false},
}

func TestMatch(t *testing.T) {
	for _, test := range matchTests {
		must, may := Match(test.pattern, test.subject), unknown.MayMatch(test.pattern, test.subject)
		if must != test.must || may != test.may {
			t.Errorf("%.40q on %.40q: must %v, may %v", test.pattern, test.subject, must, may)
		}
	}
}

// FuzzMatch compares Match with the regular expression that OpenCode builds.
func FuzzMatch(f *testing.F) {
	for _, test := range matchTests[:8] {
		f.Add(test.pattern, test.subject)
	}
	f.Fuzz(func(t *testing.T, pattern, subject string) {
		if !utf8.ValidString(pattern) || !utf8.ValidString(subject) || len(pattern) > 100 {
			return
		}
		slashes := strings.NewReplacer(`\`, "/")
		expr := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(slashes.Replace(pattern)))
		if head, ok := strings.CutSuffix(expr, " .*"); ok {
			expr = head + "( .*)?"
		}
		want := regexp.MustCompile("(?s)^" + expr + "$").MatchString(slashes.Replace(subject))
		if got := Match(pattern, subject); got != want {
			t.Errorf("Match(%q, %q) = %v", pattern, subject, got)
		}
		if want && !unknown.MayMatch(slashes.Replace(pattern), slashes.Replace(subject)) {
			t.Errorf("%q matches %q, and MayMatch says that it cannot", pattern, subject)
		}
	})
}

func TestLast(t *testing.T) {
	// Each rule is level, file, action and pattern. All patterns match.
	for rules, want := range map[string]int{
		"1 0 deny x, 1 0 allow *":              2,
		"1 0 deny x, 1 1 allow *":              1,
		"1 0 deny x, 1 1 allow x":              2,
		"1 0 deny *, 1 1 allow *":              2,
		"1 0 deny x, 1 1 ask *, 1 2 allow *":   1,
		"1 0 deny x, 1 0 ask *, 1 1 allow *":   3,
		"1 0 deny x, 1 1 allow x, 1 2 allow *": 3,
		"1 0 deny x, 3 1 allow *":              2,
	} {
		list := List{{Rule: &Rule{Pattern: "*", Action: Allow}}}
		for text := range strings.SplitSeq(rules, ", ") {
			words := strings.Fields(text)
			entry := Entry{Rule: &Rule{Pattern: words[3]}, Level: Level(text[0] - '0'), File: int(text[2] - '0')}
			if err := entry.Action.UnmarshalText([]byte(words[2])); err != nil {
				t.Fatal(err)
			}
			list = append(list, entry)
		}
		if got := list.Last(func(int) bool { return true }); got != want {
			t.Errorf("%s: rule %d wins, want %d", rules, got, want)
		}
	}
}
