package live

import (
	"os"
	"strings"
	"testing"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/session"
)

const madeUpKey = "pay_51HxR8mQe4Zt7YwN3bKc9VdLs"

func worldWithSecret(t *testing.T) *world {
	w := newWorld(t)
	w.write("app/.env", "PAYMENT_KEY="+madeUpKey)
	w.write("app/config/cache.php", "<?php return [\n'name' => 'shop',\n'key' => '"+madeUpKey+"'];")
	w.write("app/docs.md", "It prints [planke:OLD_KEY].")
	return w
}

// toolCall returns a request without a session. Its input alternates fields and values.
func (w *world) toolCall(tool string, input ...string) Request {
	req := Request{Host: "test", Start: w.project, Call: eval.Call{Tool: tool, Input: map[string]any{}}, HostAsks: true}
	for i := 0; i < len(input); i += 2 {
		req.Call.Input[input[i]] = input[i+1]
	}
	return req
}

func TestResultsAreMaskedAndNamesLogged(t *testing.T) {
	w := worldWithSecret(t)
	read := w.toolCall("read", "filePath", "config/cache.php")
	if got := w.Mask(read, "3: "+madeUpKey+"\n"); got != "3: [planke:PAYMENT_KEY]\n" {
		t.Error(got)
	}
	w.write("app/.env.local", "NEW_KEY=Ox2Gk7Pd4Uy9Fm1Cz6Wt")
	if got := w.Mask(read, "Ox2Gk7Pd4Uy9Fm1Cz6Wt"); got != "[planke:NEW_KEY]" {
		t.Error(got)
	}
	if asked := w.want(w.bash("deploy "+madeUpKey), session.Asked); strings.Contains(asked.Message, madeUpKey) {
		t.Error(asked.Message)
	}
	log, err := os.ReadFile(w.store.Dir() + "/log.jsonl")
	w.must(err)
	if !strings.Contains(string(log), `"NEW_KEY"`) || strings.Contains(string(log), madeUpKey) {
		t.Errorf("the log is\n%s", log)
	}
}

func TestWritingAMaskIsDenied(t *testing.T) {
	w := worldWithSecret(t)
	const mask = "[planke:PAYMENT_KEY]"
	for _, req := range []Request{
		w.toolCall("write", "filePath", "config/cache.php", "content", "'key' => '"+mask+"'"),
		w.toolCall("edit", "filePath", "config/cache.php", "oldString", "'"+mask+"'];", "newString", "'']"),
		w.toolCall("patch", "patchText", "*** Begin Patch\n*** Add File: a.txt\n+"+mask+"\n*** End Patch"),
		w.bash("sed -i 's/shop/" + mask + "/' config/cache.php"),
	} {
		w.want(req, session.Denied, mask+" only stands for")
	}
	w.want(w.toolCall("edit", "filePath", "config/cache.php", "oldString", "shop", "newString", "bakery"), session.Allowed)
	w.want(w.toolCall("write", "filePath", "docs.md", "content", "[planke:OLD_KEY] is a mask."), session.Allowed)
	w.want(w.toolCall("grep", "pattern", mask, "path", "config"), session.Allowed)
}

func TestReadThatCannotBeMaskedIsDenied(t *testing.T) {
	w := worldWithSecret(t)
	for _, test := range []struct {
		req    Request
		denied bool
	}{
		{w.toolCall("read", "filePath", "config/cache.php"), true},
		{w.toolCall("grep", "pattern", "key", "path", "config"), true},
		{w.toolCall("bash", "command", "cd config && tail -n 1 cache.php"), true},
		{w.toolCall("read", "filePath", "docs.md"), false},
		{w.toolCall("grep", "pattern", "shop", "path", "config"), false},
	} {
		for _, test.req.NoMask = range []bool{false, true} {
			got := w.Decide(t.Context(), test.req)
			if want := test.denied && test.req.NoMask; (got.Outcome == session.Denied) != want {
				t.Errorf("%v, NoMask %t: %s: %s", test.req.Call.Input, test.req.NoMask, got.Outcome, got.Message)
			}
		}
	}
}
