package network

// This file holds the rules of connections to other machines and to daemons.

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/subject"
)

// An outcome is what becomes of a connection.
type outcome uint8

const (
	denied   outcome = iota + 1
	needless         // refused without a prompt, since the program does without
	asks
	allowed
)

// A verdict is the outcome of a connection, and the reason for it.
type verdict struct {
	eval.Reason
	outcome outcome

	// particular says that the reason is about this host, and not about all.
	particular bool
}

// rank orders the verdicts on the several names of one address. The highest decides.
func (v verdict) rank() int {
	switch {
	case v.particular && v.outcome == denied:
		return 4
	case v.particular && v.outcome == allowed:
		return 3
	case v.particular:
		return 2
	case v.outcome != allowed:
		return 1
	}
	return 0
}

// byRule returns the verdict of a rule alone.
func byRule(r eval.Reason) verdict {
	outcomes := map[rule.Action]outcome{rule.Deny: denied, rule.Ask: asks, rule.Allow: allowed}
	return verdict{r, outcomes[r.Action], r.Specific || r.Final}
}

// because returns a verdict that sets a catch-all aside.
func because(r eval.Reason, o outcome, note string) verdict {
	r.Action = map[outcome]rule.Action{denied: rule.Deny, needless: rule.Deny, asks: rule.Ask, allowed: rule.Allow}[o]
	r.Note, r.Always = note, r.Subject
	return verdict{r, o, true}
}

// permits decides a connection to a machine that has some names, and asks if need be.
func (g *Gate) permits(c *caller, names []string, port int) bool {
	return g.settle(c, g.judge(c, names, port))
}

func (g *Gate) judge(c *caller, names []string, port int) (highest verdict) {
	for i, name := range names {
		if v := g.judgeHost(c, name, port); i == 0 || v.rank() > highest.rank() {
			highest = v
		}
	}
	return highest
}

// judgeHost decides a connection to one name or address. The port is 0 for what has none.
func (g *Gate) judgeHost(c *caller, host string, port int) verdict {
	r := g.check(host, port)
	byRules, inText := byRule(r), slices.Contains(g.call.Hosts, host)
	isProduction := slices.Contains(g.call.Production(), host)
	switch {
	case byRules.particular && r.Action != rule.Ask:
		return byRules
	case g.lists(host, port, isProduction):
		return because(r, allowed, "sandbox.network lists it")
	case inText && g.call.Approved:
		return because(r, allowed, "the approved command names it")
	case byRules.particular:
		return byRules
	}
	v := g.byCatchAll(r)
	if isProduction && v.outcome != denied {
		v = because(r, asks, "a dotenv file names it with a password, so it may be production")
	}
	switch {
	case v.outcome == allowed:
		return v
	case g.choiceCovers(c, inText, isProduction):
		return because(r, allowed, "the command is chosen")
	case g.downloadsFrom(c, host):
		return because(r, allowed, "it is a registry or remote of "+c.name())
	case slices.Contains(g.allowedURLHosts(c), host):
		return because(r, allowed, "a rule allows the URL")
	case g.isNeedless(c, host):
		return because(r, needless, "it is telemetry, an update check or a search for devices")
	}
	return v
}

// choiceCovers reports whether a call is chosen, and names a host or has a network
// client use it. Nobody may have seen the call, so for production it takes both.
func (g *Gate) choiceCovers(c *caller, inText, isProduction bool) bool {
	if isProduction {
		return inText && g.isChosenClient(c)
	}
	chosenText := inText && g.call.Chosen
	return chosenText || g.isChosenClient(c)
}

func (g *Gate) isChosenClient(c *caller) bool {
	chosen := g.call.Chosen || c.chosen()
	return chosen && c.isClient()
}

// anyHost is a name that only a pattern for all hosts matches.
const anyHost = "\x01"

// check judges by the webfetch rules. An allow such as https://* counts as a catch-all.
func (g *Gate) check(host string, port int) eval.Reason {
	r := g.call.Check(host, cmp.Or(port, 443))
	if r.Specific && r.Action == rule.Allow {
		r.Specific = g.call.Check(anyHost, cmp.Or(port, 443)).Pattern != r.Pattern
	}
	r.Subject = withPort(host, port)
	r.Always = r.Subject
	return r
}

func withPort(host string, port int) string {
	if port == 0 {
		return host
	}
	return net.JoinHostPort(host, strconv.Itoa(port))
}

// byCatchAll returns the verdict of a catch-all, which safe mode makes stricter.
func (g *Gate) byCatchAll(r eval.Reason) verdict {
	if r.Action == rule.Allow && g.inSafeMode() {
		r.Action, r.Note = rule.Ask, "safe mode asks about connections"
	}
	return byRule(r)
}

// inSafeMode reports whether safe mode's own asks apply to this call.
func (g *Gate) inSafeMode() bool { return g.call.Safe && !g.call.Chosen }

// lists reports whether sandbox.network allows a host. An entry without a port
// holds for every port, and every entry for what has no port. The entry * is a
// catch-all, which is not enough for a host that must be named.
func (g *Gate) lists(host string, port int, mustName bool) bool {
	return slices.ContainsFunc(g.call.Listed, func(entry string) bool {
		if entry == "*" || isSocketPath(entry) {
			return entry == "*" && !mustName
		}
		return session.CoversHost(entry, withPort(host, port))
	})
}

func isSocketPath(entry string) bool { return strings.IndexAny(entry, "/~") == 0 }

// listsSocket reports whether sandbox.network allows a socket, under either of its names.
func (g *Gate) listsSocket(name, resolved string) bool {
	return slices.ContainsFunc(g.call.Listed, func(entry string) bool {
		if rest, ok := strings.CutPrefix(entry, "~/"); ok {
			entry = g.call.Place.Home + "/" + rest
		}
		if entry != "*" && !isSocketPath(entry) {
			return false
		}
		return rule.Match(entry, name) || rule.Match(entry, resolved) || resolvePath(entry) == resolved
	})
}

// judgeDaemon decides a connection to the socket of a daemon that acts outside the sandbox.
func (g *Gate) judgeDaemon(c *caller, name, resolved string) verdict {
	r := g.check(anyHost, 1) // on this port, no pattern about URLs matches
	r.Subject, r.Always = name, name
	switch {
	case r.Final:
		return byRule(r)
	case g.listsSocket(name, resolved):
		return because(r, allowed, "sandbox.network lists it")
	case g.isChosenClient(c):
		return because(r, allowed, "the command is chosen")
	}
	v := g.byCatchAll(r)
	v.Note = "this daemon acts outside the sandbox"
	return v
}

// allowedURLHosts returns, for a program such as curl, the hosts on which a specific
// rule allows each URL that it was given. Such a rule may have a path, which the
// connection does not show.
func (g *Gate) allowedURLHosts(c *caller) []string {
	var allowed, others []string
	for _, url := range c.urls() {
		r, host := g.call.CheckURL(url), subject.ParseURL(url).Host
		if r.Action == rule.Allow && r.Specific && r.Pattern != g.call.Check(anyHost, 443).Pattern {
			allowed = append(allowed, host)
		} else {
			others = append(others, host)
		}
	}
	return slices.DeleteFunc(allowed, func(host string) bool { return slices.Contains(others, host) })
}

func (g *Gate) isNeedless(c *caller, host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsMulticast() || address == netip.AddrFrom4([4]byte{255, 255, 255, 255})
	}
	ofBrowser := g.known().has(browserHosts, host) && named(c.name(), browserPrograms)
	return ofBrowser || g.known().has(telemetryHosts, host)
}

// settle carries a verdict out. It asks, logs and tells once for each subject.
func (g *Gate) settle(c *caller, v verdict) bool {
	return g.answers.once(answerKey{v.Subject, v.outcome}, func() bool {
		if v.outcome != asks {
			g.call.Log(v.Reason)
		}
		refusal := fmt.Sprintf("%s may not connect to %s", c.name(), v.Subject)
		byRule := fmt.Sprintf("by the webfetch rule %q (%s)", v.Pattern, v.Source)
		switch v.outcome {
		case allowed:
			return true
		case asks:
			g.asking.RLock()
			defer g.asking.RUnlock()
			yes, message := g.call.Ask(g.alive, v.Reason, c.name())
			if yes {
				return true
			}
			if !g.call.CanAsk {
				message = strings.TrimSpace(message + " " + g.call.Advice(v.Subject))
			}
			g.say("%s: %s. %s", refusal, cmp.Or(v.Note, "it needs approval, "+byRule), message)
		case needless:
			g.say("%s was refused telemetry or an update check, and should work without; `planke log` has the hosts.",
				c.name())
		case denied:
			next := "Do not look for another way to do this; tell the user."
			if !v.particular {
				next = g.call.Advice(v.Subject)
			}
			g.say("%s, %s. %s", refusal, byRule, next)
		}
		return false
	})
}
