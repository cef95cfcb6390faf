package eval

import (
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/program"
	"github.com/leitplanke/planke/internal/rule"
	"github.com/leitplanke/planke/internal/subject"
)

// formattedEndings returns the endings of the files that a formatter or fixer
// rewrites in a folder, or nil for any other program.
func formattedEndings(name string) []string {
	const scripts, styles = "js jsx cjs mjs ts tsx cts mts vue ", "css scss less "
	endings := ""
	switch name {
	case "prettier":
		endings = scripts + styles + "json jsonc json5 md mdx yaml yml html graphql"
	case "biome":
		endings = scripts + "css json jsonc graphql"
	case "eslint", "oxlint", "standard", "xo":
		endings = scripts
	case "stylelint":
		endings = styles
	case "markdownlint":
		endings = "md markdown"
	case "black", "ruff", "isort", "autopep8", "autoflake", "yapf":
		endings = "py pyi"
	case "phpcbf", "pint", "php-cs-fixer", "rector":
		endings = "php"
	case "rubocop", "standardrb":
		endings = "rb rake"
	case "gofmt", "gofumpt", "goimports":
		endings = "go"
	case "terraform", "tofu":
		endings = "tf tfvars"
	case "shfmt":
		endings = "sh bash"
	default:
		return nil
	}
	return strings.Fields(endings)
}

// format checks the files below a folder that a formatter may rewrite. It leaves
// a file alone that is in order, so a deny only asks. The built-in guards do not
// count, or every project's opencode.json would stop its formatter.
func (c *checker) format(root subject.Path, name string) {
	endings := formattedEndings(name)
	if endings == nil {
		return
	}
	tree := &program.Tree{Pick: func(file string, isDir bool, ignored func() bool) program.Choice {
		if isDir {
			return program.Choice{Enters: file == "" || !ignored()}
		}
		stem, ending := strings.TrimSuffix(file, path.Ext(file)), strings.TrimPrefix(path.Ext(file), ".")
		isLockFile := strings.HasSuffix(stem, "-lock") // the package manager keeps it in order
		return program.Choice{Picked: slices.Contains(endings, ending) && !isLockFile && !ignored()}
	}}
	visit := func(file treeFile) bool {
		if file.IsDir || file.inPackage() {
			return true
		}
		v := c.pathVerdict(rule.Edit, file.Path)
		if v.action == rule.Allow || !v.specific() || v.byGuard() || !file.choice().Picked {
			return true
		}
		return c.addFound(rule.Edit, file, v.asAsk(name+" may change this file; name the files to change"))
	}
	w := walker{checker: c, tree: tree, permission: rule.Edit, visit: visit}
	w.ignoreFiles = []string{"." + name + "ignore"}
	w.start(root)
}
