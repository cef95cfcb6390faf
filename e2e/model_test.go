//go:build e2e && linux

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

type object = map[string]any

// A call is one use of a tool, in the words of the agent that gets it.
type call struct {
	tool  string
	input object
	id    string
}

// A script is what the model does once its prompt comes up: the calls of each
// turn, whatever their results, and then it is done.
type script struct {
	prompt string
	turns  [][]call

	mu   sync.Mutex
	told []string
}

// results returns what the agent told the model of each call so far.
func (s *script) results() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.told
}

// A model is a server that plays scripts in the APIs of all agents.
type model struct {
	url string

	mu      sync.Mutex
	scripts []*script
	tools   []json.RawMessage // as the latest request described them
	heard   []string          // every request, whole
}

func newModel(t *testing.T) *model {
	m := new(model)
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

// script returns a script that makes one call in each turn.
func (m *model) script(calls ...call) *script {
	return m.scriptOf(slices.Collect(slices.Chunk(calls, 1))...)
}

// scriptOf returns a script that makes the calls of each turn at once.
func (m *model) scriptOf(turns ...[]call) *script {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := &script{prompt: fmt.Sprintf("play script-%d now", len(m.scripts))}
	for i, turn := range turns {
		turn = slices.Clone(turn)
		for j := range turn {
			turn[j].id = fmt.Sprintf("call_%d_%d_%d", len(m.scripts), i, j)
		}
		s.turns = append(s.turns, turn)
	}
	m.scripts = append(m.scripts, s)
	return s
}

// everything returns all requests so far.
func (m *model) everything() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Join(m.heard, "\n")
}

// A message is a piece of a conversation: a tool's result, or the user's text.
type message struct {
	result bool
	text   string
}

var scriptPrompt = regexp.MustCompile(`play script-(\d+) now`)

// next returns the calls that follow a conversation. It goes by the
// conversation alone, so a request that is repeated gets the same answer.
func (m *model) next(conversation []message) []call {
	var s *script
	var results []string
	for _, msg := range conversation {
		if msg.result {
			results = append(results, msg.text)
		} else if match := scriptPrompt.FindStringSubmatch(msg.text); match != nil {
			n, _ := strconv.Atoi(match[1])
			m.mu.Lock()
			s, results = m.scripts[n], nil
			m.mu.Unlock()
		}
	}
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.told = results
	done := len(results)
	for _, turn := range s.turns {
		if done <= 0 {
			return turn
		}
		done -= len(turn)
	}
	return nil
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i := slices.IndexFunc(apis, func(a api) bool { return strings.HasSuffix(r.URL.Path, a.path) })
	var req request
	body, _ := io.ReadAll(r.Body) // a short one is not JSON
	if i < 0 || json.Unmarshal(body, &req) != nil {
		http.NotFound(w, r)
		return
	}
	m.mu.Lock()
	m.heard = append(m.heard, string(body))
	if len(req.Tools) > 0 {
		m.tools = req.Tools
	}
	m.mu.Unlock()
	var calls []call
	if len(req.Tools) > 0 { // else the agent wants a title or a summary
		calls = m.next(apis[i].conversation(&req))
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range apis[i].reply(calls) {
		if kind, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		fmt.Fprintf(w, "data: %s\n\n", toJSON(event))
	}
	fmt.Fprint(w, apis[i].end)
}

func toJSON(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}
