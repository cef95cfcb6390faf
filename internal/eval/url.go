package eval

import (
	"strings"

	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
	"github.com/leitplanke/planke/internal/unknown"
)

// fetch checks a URL, as it is sent and as a server may read it. If private,
// its path holds a variable's value.
func (c *checker) fetch(url subject.URL, private bool) {
	v := c.judge(rule.WebFetch, func(l *list) verdict {
		return l.fetchVerdict(url).stricter(l.fetchVerdict(url.Decoded()))
	})
	shown := url
	if private {
		shown.Rest = "/…"
	} else if url.Path() != url.Rest { // which may hold a token
		shown.Rest = url.Path() + "?…"
	}
	always := literal(url.Origin())
	if always != "" {
		always += "/*"
	}
	c.add(rule.WebFetch, shown.String(), v, always)
	if url.Scheme == "file" {
		c.read(c.resolve(url.Decoded().Path()))
	}
}

// fetchVerdict judges a URL. Agents and servers turn http into https, so an ask or deny for a
// site's https holds for its http too, unless another rule names that.
func (l *list) fetchVerdict(url subject.URL) verdict {
	v := l.url(url)
	namesHTTP := strings.HasPrefix(v.rule.Pattern, "http://") && !anySite(v.rule.Pattern)
	if url.Scheme != "http" || namesHTTP {
		return v
	}
	url.Scheme = "https"
	if secure := l.url(url); secure.action < v.action && secure.specific() && !anySite(secure.rule.Pattern) {
		return secure
	}
	return v
}

// anySite reports whether a pattern is about a scheme alone, as https://* is.
func anySite(pattern string) bool {
	_, rest, _ := strings.Cut(pattern, ":")
	return strings.Trim(rest, "*/") == ""
}

func (l *list) url(url subject.URL) verdict {
	by := func(match func(string, string) bool) func(int) bool {
		return func(i int) bool {
			return l.catchAll(i) || url.MatchBy(match, l.List[i].Pattern, l.List[i].Action != rule.Allow)
		}
	}
	v := l.verdict(l.Last(by(rule.Match)))
	if unknown.In(url.String()) {
		v = l.askIfStricterMayMatch(v, by(rule.Match), by(unknown.MayMatch), "the URL is not known in full")
	}
	return v
}
