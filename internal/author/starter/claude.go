package starter

import "github.com/leitplanke/planke/internal/host/claude"

// FromClaude converts the rules in a project's Claude Code settings, and says
// what does not carry over.
func FromClaude(dir string) (groups []Group, left []string, err error) {
	converted, left, err := claude.New().Convert(dir)
	for _, rules := range converted {
		groups = append(groups, Group{Rules: rules})
	}
	return groups, left, err
}
