package opencode

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"github.com/leitplanke/planke/internal/approve"
	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/host"
	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/live"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/session"
	"github.com/leitplanke/planke/internal/text"
)

const protocol = 1 // as in client.ts

// A request is one line from the plugin. The ops "open", "decide" and "finish"
// get a verdict with the same ID; "answer" and "drop" follow an ask, and get none.
type request struct {
	Protocol int    `json:"protocol"`
	ID       int    `json:"id"`
	Op       string `json:"op"`

	Version   int      `json:"version"` // OpenCode's major version
	Directory string   `json:"directory"`
	Sessions  []string `json:"sessions"` // the call's session and those above it
	Agent     string   `json:"agent"`
	Via       string   `json:"via"`
	Tool      string   `json:"tool"`
	Input     any      `json:"input"`
	CanPrompt bool     `json:"canPrompt"`
	Sandbox   bool     `json:"sandbox"`
	Shell     string   `json:"shell"`   // that V1 is set to use
	Results   bool     `json:"results"` // the plugin has planke mask each result

	Reply string   `json:"reply"`
	Texts []string `json:"texts"`
}

// A verdict is one line to the plugin; client.ts describes the fields.
type verdict struct {
	ID      int         `json:"id"`
	Action  rule.Action `json:"action"`
	Message string      `json:"message,omitempty"`
	Warning string      `json:"warning,omitempty"`
	Covers  string      `json:"covers,omitempty"`

	Permission string   `json:"permission,omitempty"`
	Subjects   []string `json:"subjects,omitempty"`
	Always     []string `json:"always,omitempty"`

	// V1 takes its shell once, from the verdict on "open", and V2 for each call.
	Shell string            `json:"shell,omitempty"`
	Env   map[string]string `json:"env,omitempty"`

	Texts []string `json:"texts,omitempty"`
}

type server struct {
	guard *live.Guard

	mu      sync.Mutex
	out     *json.Encoder
	waiting map[int]context.CancelFunc // calls that wait for the console
	asked   map[int]ask                // calls that wait for OpenCode's prompt
}

type ask struct {
	live.Request
	live.Result
}

// serve answers the plugin's requests until they end. It decides them in order,
// but one that waits for the console holds up no other.
func serve(ctx context.Context, guard *live.Guard, in io.Reader, out io.Writer) error {
	s := &server{guard: guard, out: json.NewEncoder(out), waiting: map[int]context.CancelFunc{}, asked: map[int]ask{}}
	ctx, cancel := context.WithCancel(ctx)
	var readers sync.WaitGroup
	defer readers.Wait()
	defer cancel()

	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 64<<10), host.MaxPayload)
	ended := make(chan error, 1)
	// Each reader decides what it reads, which spares a call two thread
	// switches. When it has to wait, it leaves the input to a new reader.
	var read func()
	read = func() {
		relieved := false
		for !relieved && lines.Scan() {
			if err := s.handle(ctx, lines.Bytes(), func() { relieved = true; readers.Go(read) }); err != nil {
				ended <- err
				return
			}
		}
		if !relieved {
			ended <- lines.Err()
		}
	}
	readers.Go(read)
	err := <-ended
	if errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("a call is larger than %d MiB; split it", host.MaxPayload>>20)
	}
	return err
}

// handle acts on one request. It calls relieve before it waits for a person.
func (s *server) handle(ctx context.Context, line []byte, relieve func()) error {
	var req request
	if err := text.ParseJSON(line, &req); err != nil {
		return fmt.Errorf("the plugin's request is malformed: %w", err)
	}
	if req.Protocol != protocol {
		return errors.New("the plugin is from another release; run `planke install opencode` and restart OpenCode")
	}
	switch req.Op {
	case "open":
		v := verdict{ID: req.ID, Action: rule.Allow}
		if req.Sandbox {
			v.Shell, _ = linkTo(realShell(req.Shell)) // each command meets the same error
		}
		s.send(v)
	case "decide":
		s.send(s.decide(ctx, &req, relieve))
	case "finish":
		s.send(s.finish(&req))
	case "answer", "drop":
		s.settle(&req)
	default:
		return fmt.Errorf("the plugin's request has the unknown op %q", req.Op)
	}
	return nil
}

func (s *server) send(v verdict) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.out.Encode(v) // if the plugin is gone, so is the input
}

// live returns the request for the call, and which of OpenCode's own checks a verdict
// on it stands for.
func (req *request) live() (r live.Request, covers string) {
	input, _ := req.Input.(host.Object)
	call, covers := translate(req.Version, req.Tool, input)
	call.Agent, call.Via = req.Agent, req.Via
	r = live.Request{
		Host: spec.OpenCode.Name, Start: req.Directory, Call: call, Shell: realShell(req.Shell),
		HostAsks: req.CanPrompt, Workdir: spec.OpenCode.CallChoosesDir,
		Wrapped: req.Sandbox && call.Tool == rule.Bash, NoMask: !req.Results,
	}
	if n := len(req.Sessions); n > 0 {
		r.Session = req.Sessions[n-1]
		if n > 1 {
			r.Thread = req.Sessions[0]
		}
	}
	return r, covers
}

// check returns an error if the call cannot be judged.
func (req *request) check() error {
	if !filepath.IsAbs(req.Directory) {
		return errors.New("OpenCode named no folder for this call")
	}
	if _, isObject := req.Input.(host.Object); !isObject && req.Input != nil {
		return errors.New("the tool's input is not a JSON object")
	}
	return nil
}

func (s *server) decide(ctx context.Context, req *request, relieve func()) verdict {
	if !hasEffect(req.Tool) {
		return verdict{ID: req.ID, Action: rule.Allow}
	}
	r, covers := req.live()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r.Waiting = func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.waiting[req.ID] = cancel
		relieve()
	}
	v, err := verdict{ID: req.ID, Covers: covers}, req.check()
	if err == nil && r.Wrapped {
		v.Shell, err = linkTo(r.Shell)
	}
	var result live.Result
	if err != nil {
		result = s.guard.Fail(r, err)
	} else {
		result = s.guard.Decide(ctx, r)
	}

	v.Action, v.Message, v.Warning = result.Action, result.Message, result.Warning
	if v.Shell != "" {
		v.Env = variablesFor(result.Run)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.waiting, req.ID)
	if result.Action == rule.Ask {
		s.asked[req.ID] = ask{r, result}
		v.describe(result.Reasons)
	}
	return v
}

// finish ends undo's record of a call that has run, and masks the texts of its result.
func (s *server) finish(req *request) verdict {
	if err := req.check(); err != nil {
		return verdict{ID: req.ID, Action: rule.Deny, Message: err.Error()}
	}
	r, _ := req.live()
	v := verdict{ID: req.ID, Action: rule.Allow, Message: s.guard.After(r), Texts: req.Texts}
	for i, text := range v.Texts {
		v.Texts[i] = s.guard.Mask(r, text)
	}
	return v
}

// describe fills in the prompt. It is about one permission, commands before all.
func (v *verdict) describe(reasons []eval.Reason) {
	if len(reasons) == 0 {
		return
	}
	isCommand := func(r eval.Reason) bool { return r.Permission == rule.Bash }
	first := reasons[max(0, slices.IndexFunc(reasons, isCommand))]
	v.Permission = v2Name(first.Permission)
	for _, r := range reasons {
		if r.Permission == first.Permission {
			v.Subjects = append(v.Subjects, r.Subject)
		}
		if r.Always != "" && !slices.Contains(v.Always, r.Always) {
			v.Always = append(v.Always, r.Always)
		}
	}
}

// settle ends an ask, with the user's reply or without one.
func (s *server) settle(req *request) {
	s.mu.Lock()
	if cancel := s.waiting[req.ID]; cancel != nil {
		cancel()
	}
	a, ok := s.asked[req.ID]
	delete(s.asked, req.ID)
	s.mu.Unlock()
	if ok && req.Op == "answer" {
		reply := map[string]session.Reply{"once": approve.Once, "always": approve.Always}[req.Reply]
		// A grant that is lost means one more ask, which names the trouble.
		_ = s.guard.Answer(a.Request, a.Result, approve.Answer{Reply: reply})
	}
}
