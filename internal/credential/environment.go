package credential

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/host/spec"
	"github.com/leitplanke/planke/internal/mask"
)

// An Agent says where to look for the keys of an agent's model providers.
type Agent struct {
	Host     string   // if no host has that name, the keys of all count
	Settings []string // its opencode.json files
	Getenv   func(string) string
}

// WithoutModelKeys returns an environment without the agent's keys: those with a
// well-known name, those that its settings give to a provider, and those whose
// value is in its login. A key stays if one of the dotenv files names it, since
// the project then uses it too.
func (a Agent) WithoutModelKeys(environ, dotenvFiles []string) []string {
	hosts := spec.All()
	if h := spec.Named(a.Host); h != nil {
		hosts = []*spec.Host{h}
	}
	names, logins, settings := []string{"MODEL_API_KEY", "LLM_API_KEY"}, "", ""
	for _, h := range hosts {
		names = append(names, h.Keys...)
		for _, path := range h.Logins {
			logins += ReadText(h.Expand(path, a.Getenv))
		}
	}
	for _, path := range a.Settings {
		settings += strings.Join(strings.Fields(ReadText(path)), "")
	}
	return slices.DeleteFunc(slices.Clone(environ), func(pair string) bool {
		const shortestKey = 16
		name, value, _ := strings.Cut(pair, "=")
		inLogin := len(value) >= shortestKey && strings.Contains(logins, `"`+value+`"`) && mask.HintOf(name) >= mask.Perhaps
		isKey := inLogin || slices.Contains(names, name) || strings.Contains(settings, `"apiKey":"{env:`+name+`}"`)
		return isKey && !slices.ContainsFunc(dotenvFiles, func(path string) bool { return mentions(path, name) })
	})
}

// mentions reports whether a dotenv file sets a variable or refers to it.
func mentions(path, name string) bool {
	return slices.ContainsFunc(ParseDotenv(ReadText(path)), func(v Variable) bool {
		refers := slices.Contains(strings.FieldsFunc(v.Value, notInName), name)
		uses := v.Name == name || refers
		return uses && !v.Disabled
	})
}
