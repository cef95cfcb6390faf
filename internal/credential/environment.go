package credential

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/host/spec"
)

// WithoutModelKeys returns an environment without the keys of a host's model
// providers, or of every host's if there is none with that name. A key stays if
// one of the dotenv files names it, since the project then uses it too.
func WithoutModelKeys(environ []string, host string, dotenvFiles []string) []string {
	hosts := spec.All()
	if h := spec.Named(host); h != nil {
		hosts = []*spec.Host{h}
	}
	return slices.DeleteFunc(slices.Clone(environ), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		isKey := slices.ContainsFunc(hosts, func(h *spec.Host) bool { return slices.Contains(h.Keys, name) })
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
