//go:build e2e && linux

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
)

// A server is a running "opencode serve", driven as its user interface does.
type server struct {
	*world
	agent   *agent
	pid     int
	url     string
	prompts chan prompt
}

// A prompt is OpenCode's own question to the user, in either version's words.
type prompt struct {
	ID, SessionID       string
	Permission, Action  string
	Patterns, Resources []string
	Always, Save        []string
}

var listening = regexp.MustCompile(`listening.*(http://127\.0\.0\.1:\d+)`)

// serve starts an OpenCode that is already set up.
func (w *world) serve(a *agent) *server {
	w.t.Helper()
	cmd := w.command(a.path(), "serve", "--hostname", "127.0.0.1", "--port", "0")
	cmd.Env = append(cmd.Env, "OPENCODE_SERVER_PASSWORD=dummy")
	log, err := os.Create(w.path("~/serve.log"))
	check(w.t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	check(w.t, cmd.Start())
	w.t.Cleanup(func() { _ = cmd.Wait() })
	s := &server{world: w, agent: a, pid: cmd.Process.Pid, prompts: make(chan prompt, 100)}
	eventually(w.t, "OpenCode to listen", func() bool { return listening.MatchString(w.read("~/serve.log")) })
	s.url = listening.FindStringSubmatch(w.read("~/serve.log"))[1]

	stream, err := s.request("GET", either(s, "/global/event", "/api/event"), nil)
	check(w.t, err)
	events := bufio.NewReader(stream)
	_, err = events.ReadString('\n') // after the greeting, no event is missed
	check(w.t, err)
	go func() {
		defer stream.Close()
		s.follow(events)
	}()
	return s
}

func either[T any](s *server, v1, v2 T) T {
	if s.agent == openCodeV1 {
		return v1
	}
	return v2
}

func (s *server) follow(events *bufio.Reader) {
	for {
		line, err := events.ReadString('\n')
		if err != nil {
			return
		}
		var event struct {
			Type    string
			Data    prompt
			Payload struct {
				Type       string
				Properties prompt
			}
		}
		if json.Unmarshal([]byte(strings.TrimPrefix(line, "data:")), &event) == nil &&
			either(s, event.Payload.Type, event.Type) == "permission.asked" {
			s.prompts <- either(s, event.Payload.Properties, event.Data)
		}
	}
}

func (s *server) request(method, path string, body object) (io.ReadCloser, error) {
	var content io.Reader
	if body != nil {
		content = strings.NewReader(toJSON(body))
	}
	path += either(s, "?directory="+url.QueryEscape(s.project), "")
	req, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, content)
	if err != nil {
		return nil, err
	}
	req.SetBasicAuth("opencode", "dummy")
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode >= 400 {
		defer resp.Body.Close()
		reason, _ := io.ReadAll(resp.Body)
		return nil, fmt.Errorf("%s %s: %s: %s", method, path, resp.Status, reason)
	}
	return resp.Body, nil
}

func (s *server) post(path string, body object) ([]byte, error) { return s.fetch("POST", path, body) }

func (s *server) fetch(method, path string, body object) ([]byte, error) {
	answer, err := s.request(method, path, body)
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	return io.ReadAll(answer)
}

// A session is one conversation with an agent of OpenCode, such as build.
type session struct {
	*server
	id, agentName string
}

func (s *server) session(agentName string) *session { return s.sessionWith(agentName, object{}) }

func (s *server) sessionWith(agentName string, body object) *session {
	s.t.Helper()
	body["title"] = "test"
	if s.agent == openCodeV2 {
		body["location"], body["agent"] = object{"directory": s.project}, agentName
		body["model"] = object{"providerID": "mock", "id": "m"}
	}
	answer, err := s.post(either(s, "/session", "/api/session"), body)
	check(s.t, err)
	var created struct {
		ID   string
		Data struct{ ID string }
	}
	check(s.t, json.Unmarshal(answer, &created))
	return &session{s, either(s, created.ID, created.Data.ID), agentName}
}

// converse plays a script until the session is idle. Each prompt gets what
// answer returns: "once", "always", "reject", or else a rejection with that
// message. An empty answer leaves the prompt alone.
func (s *session) converse(sc *script, answer func(prompt) string) {
	s.t.Helper()
	idle := make(chan error, 1)
	go func() { idle <- s.say(sc.prompt) }()
	eventually(s.t, "the session to end", func() bool {
		select {
		case p := <-s.prompts:
			if reply := answer(p); reply != "" {
				s.reply(p, reply)
			}
		case err := <-idle:
			check(s.t, err)
			return true
		default:
		}
		return false
	})
}

// expect plays a script that must raise one prompt for each reply, and no more.
func (s *session) expect(sc *script, replies ...string) (prompts []prompt) {
	s.t.Helper()
	s.converse(sc, func(p prompt) string {
		if prompts = append(prompts, p); len(prompts) > len(replies) {
			return "reject"
		}
		return replies[len(prompts)-1]
	})
	if len(prompts) != len(replies) {
		s.t.Errorf("got %d prompts, want %d: %+v; the model was told %q", len(prompts), len(replies), prompts, sc.results())
	}
	return prompts
}

func (s *session) say(text string) error {
	if s.agent == openCodeV1 {
		parts := []object{{"type": "text", "text": text}}
		_, err := s.post("/session/"+s.id+"/message", object{"agent": s.agentName, "parts": parts})
		return err
	}
	if _, err := s.post("/api/session/"+s.id+"/prompt", object{"text": text}); err != nil {
		return err
	}
	_, err := s.post("/api/experimental/session/"+s.id+"/wait", nil)
	return err
}

func (s *server) reply(p prompt, reply string) {
	s.t.Helper()
	field := either(s, "reply", "decision")
	body := object{field: reply}
	if reply != "once" && reply != "always" && reply != "reject" {
		body = object{field: "reject", "message": reply}
	}
	_, err := s.post(either(s, "", "/api/session/"+p.SessionID)+"/permission/"+p.ID+"/reply", body)
	check(s.t, err)
}
