package live

import (
	"testing"

	"github.com/leitplanke/planke/internal/eval"
	"github.com/leitplanke/planke/internal/session"
)

const webRules = `{"permission": {"webfetch": {"*": "ask", "*/admin/*": "ask", "*/drop/*": "deny"},
	"bash": {"*": "ask", "curl *": "allow", "wget *": "allow"}}}`

func TestCurlReachesAListedHost(t *testing.T) {
	w := newWorld(t)
	w.write(".config/opencode/opencode.json", webRules)
	w.write("app/planke.json", `{"sandbox": {"network": ["*", "api.test", "*.cdn.test:443", "10.0.0.7", "[fd00::1]"]}}`)
	w.want(w.bash("curl https://api.test/"), session.Asked, "planke trust")
	w.must(Trust(w.project, w.getenv))
	for command, want := range map[string]session.Outcome{
		"curl -s https://api.test/orders?id=1":       session.Allowed,
		"wget http://API.test:8080/x":                session.Allowed,
		"curl https://a.cdn.test/x":                  session.Allowed,
		"curl 10.0.0.7/x 'http://[fd00::1]/'":        session.Allowed,
		"curl http://a.cdn.test/x":                   session.Asked,
		"curl 10.0.1.7/x":                            session.Asked,
		"curl https://api.test.other.test/":          session.Asked,
		"curl https://api.test@other.test/":          session.Asked,
		"curl https://api.test/ https://other.test/": session.Asked,
		"curl https://api.test/ && make":             session.Asked,
		"curl https://api.test/admin/users":          session.Asked,
		"curl https://api.test/$(cat path)":          session.Asked,
		"curl https://api.test/drop/all":             session.Denied,
	} {
		w.want(w.bash(command), want)
	}
	fetch := w.bash("")
	fetch.Call = eval.Call{Tool: "webfetch", Input: map[string]any{"url": "https://api.test/"}}
	w.want(fetch, session.Asked)
}

func TestCurlReachesAGrantedHost(t *testing.T) {
	w := newWorld(t)
	w.write(".config/opencode/opencode.json", webRules)
	w.must(w.grant(w.bash(""), w.project, always("webfetch", "api.test:443").Grants))
	w.want(w.bash("curl https://api.test/orders"), session.Granted)
	w.want(w.bash("curl https://api.test:8443/orders"), session.Asked)
}
