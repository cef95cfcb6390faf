package sandbox

// This file serves claude.go, opencode.go and their callers until they have moved.

import (
	"mvdan.cc/sh/v3/syntax"

	"github.com/leitplanke/planke/internal/sandbox/plan"
)

// A Request is a plan.Request.
type Request plan.Request

// A Caller is a plan.Caller.
type Caller = plan.Caller

// For returns the request for a live call of the bash tool.
func For(req interface{ PlanRequest() plan.Request }) Request { return Request(req.PlanRequest()) }

// StandIn takes over if this process stands in for a host's shell.
func StandIn(args []string) error {
	if shell, ok := linkedShell(); ok {
		return openCodeShell(shell)
	}
	if len(args) == 3 && " "+args[1] == ClaudeArgument {
		return claudeShell(args[2])
	}
	return nil
}

func (r Request) words() []string {
	words := []string{r.Host, r.Session, r.Start, r.Command, r.Report}
	for _, c := range r.Callers {
		words = append(words, c.Agent, c.Via)
	}
	return words
}

func requestOf(words []string) (r Request, ok bool) {
	if len(words) < 5 {
		return r, false
	}
	r = Request{Host: words[0], Session: words[1], Start: words[2], Command: words[3], Report: words[4]}
	for rest := words[5:]; len(rest) > 1; rest = rest[2:] {
		r.Callers = append(r.Callers, Caller{Agent: rest[0], Via: rest[1]})
	}
	return r, true
}

func literal(word *syntax.Word) (string, bool) { return literalParts(word.Parts) }

func literalParts(parts []syntax.WordPart) (text string, ok bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text += part.Value
		case *syntax.SglQuoted:
			if text += part.Value; part.Dollar {
				return "", false
			}
		case *syntax.DblQuoted:
			inner, ok := literalParts(part.Parts)
			if text += inner; !ok {
				return "", false
			}
		default:
			return "", false
		}
	}
	return text, true
}
