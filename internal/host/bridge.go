package host

import "github.com/leitplanke/planke/internal/live"

// AfterOf is the guard's After, once it has one.
func AfterOf(guard any, req live.Request) string {
	if g, ok := guard.(interface{ After(live.Request) string }); ok {
		return g.After(req)
	}
	return ""
}
