package eval

import (
	"path/filepath"
	"slices"
)

// Guarded returns the files and folders, present or not, from which rules,
// agents, hooks or plugins would load for the policy's start folder. The guard
// also covers such names in any other folder.
func (p *Policy) Guarded() []string {
	paths := slices.Clone(p.guarded())
	dirs := []string{p.Config.Home}
	for dir := p.Project.Resolve(p.Config.Dir).Real; ; dir = filepath.Dir(dir) {
		if dirs = append(dirs, dir); len(dir) <= len(p.Project.Root) {
			break
		}
	}
	for _, dir := range append(dirs, p.Config.UserDir()) {
		for _, name := range []string{"opencode.json", "opencode.jsonc", "planke.json", ".opencode/opencode.json", ".opencode/opencode.jsonc", ".opencode/planke.json"} {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	for _, dir := range dirs {
		for _, folder := range hostNames() {
			names, _ := hostFiles(folder)
			for _, name := range names {
				paths = append(paths, filepath.Join(dir, folder, name))
			}
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}
