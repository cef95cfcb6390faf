package planke_test

import (
	"fmt"
	"log"
	"strconv"
	"sync"
	"testing"

	"github.com/leitplanke/planke"
)

func sessionPolicy() *planke.Policy {
	env := map[string]string{"OPENCODE_PERMISSION": `{"bash": {"*": "ask", "ls *": "allow", "git push *": "deny"}}`}
	policy, err := planke.LoadEnv(".", func(name string) string { return env[name] })
	if err != nil {
		log.Fatal(err)
	}
	return policy
}

func shellCall(command string) planke.Call {
	return planke.Call{Tool: "bash", Input: map[string]any{"command": command}}
}

func ExampleSession() {
	policy := sessionPolicy() // bash asks, but allows "ls *" and denies "git push *"
	session := policy.NewSession(func(_ planke.Call, d planke.Decision) planke.Reply {
		reason := d.Reasons[0]
		fmt.Printf("asked about %s %q\n", reason.Permission, reason.Always)
		if reason.Permission == "doom_loop" {
			return planke.Reject
		}
		return planke.Always
	})
	for _, command := range []string{"git status", "git status --short", "git push", "ls", "ls", "ls"} {
		call := planke.Call{Tool: "bash", Input: map[string]any{"command": command}}
		fmt.Println(session.Decide(call).Action, command)
	}
	// Output:
	// asked about bash "git status *"
	// allow git status
	// allow git status --short
	// deny git push
	// allow ls
	// allow ls
	// asked about doom_loop "bash"
	// deny ls
}

func TestSession(t *testing.T) {
	asked := 0
	s := sessionPolicy().NewSession(func(_ planke.Call, d planke.Decision) planke.Reply {
		asked++
		d.Reasons[0].Always = "git *"
		return planke.Always
	})
	want := func(call planke.Call, action planke.Action, asks int) {
		t.Helper()
		if got := s.Decide(call); got.Action != action || asked != asks {
			t.Errorf("%v: got %s after %d asks, want %s after %d", call, got.Action, asked, action, asks)
		}
	}
	want(shellCall("git status"), planke.Allow, 1)
	want(shellCall("git log"), planke.Allow, 1)
	want(shellCall("git push"), planke.Deny, 1)
	other := shellCall("git log")
	other.Agent = "review"
	want(other, planke.Allow, 2)
	s.Revoke(planke.Grant{Permission: "bash", Pattern: "git *"})
	if got := s.Grants(); len(got) != 1 || got[0].Agent != "review" {
		t.Errorf("got %v", got)
	}
	want(shellCall("git diff"), planke.Allow, 3)
	s.SetAuto(true)
	want(shellCall("make"), planke.Allow, 3)
	want(shellCall("git $(cat x)"), planke.Deny, 3)
}

func TestSessionWithoutAskRefuses(t *testing.T) {
	s := sessionPolicy().NewSession(nil)
	var wg sync.WaitGroup
	for i := range 20 {
		wg.Go(func() {
			if d := s.Decide(shellCall("make " + strconv.Itoa(i))); d.Action != planke.Deny {
				t.Errorf("got %s", d.Action)
			}
		})
	}
	wg.Wait()
}

func ExampleSession_SetSafe() {
	session := sessionPolicy().NewSession(nil) // with nobody to ask
	for _, holds := range []planke.Containment{{Sandbox: true, Undo: true}, {}} {
		session.SetSafe(holds)
		for _, command := range []string{"wc -l go.mod", "npm test", "npx vercel --prod"} {
			fmt.Println(session.Decide(shellCall(command)).Action, command)
		}
	}
	// Output:
	// allow wc -l go.mod
	// allow npm test
	// deny npx vercel --prod
	// allow wc -l go.mod
	// deny npm test
	// deny npx vercel --prod
}
