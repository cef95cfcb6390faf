package program

import (
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

// special adds what an entry cannot say. It runs before the operands get their roles.
func (p *parser) special() {
	if p.Traits&Shell != 0 {
		p.shell()
	}
	switch p.Names[0] {
	case "git":
		p.git()
	case "env":
		p.env()
	case "xargs":
		p.xargs()
	case "parallel":
		p.parallel()
	case "fd":
		p.fd()
	case "rg":
		p.ripgrep()
	case "tar":
		p.tar()
	case "curl":
		p.download()
		p.curlMethod()
	case "wget":
		p.download()
	case "http", "https":
		p.httpie()
	case "gh", "glab":
		p.apiMethod()
		if among("checkout co", p.entry.names[0]) {
			p.switches([]string{unknown.Text})
		}
	case "docker", "podman", "nerdctl", "docker-compose", "podman-compose":
		p.entrypoint()
	case "kubectl", "oc":
		p.resources()
	case "sqlite3", "duckdb":
		p.sqlite()
	case "aws":
		p.filesAfter("file://", "fileb://")
	case "az":
		p.filesAfter("@")
	case "npm-run-all", "run-s", "run-p", "concurrently":
		p.npmScripts()
	case "pnpm", "bun":
		p.pnpm()
	case "tmux":
		p.sendKeys()
	case "pwsh", "cmd.exe":
		p.windowsShell()
	case "npm":
		if p.value("--location", "") == "global" {
			p.imply("-g")
		}
	case "kill", "killall", "pkill":
		if signal := p.given("--signal"); signal != nil {
			p.imply("-" + strings.ToUpper(signal.Value))
		}
	case "mkfs":
		p.Also = append(p.Also, append([]string{"mkfs." + p.value("-t", "ext2")}, p.operandTexts()...))
	case "yarn":
		p.yarnWorkspace()
	case "service":
		if operands := p.operandTexts(); len(operands) == 2 {
			p.Also = append(p.Also, []string{"systemctl", operands[1], operands[0]})
		}
	case "systemctl":
		for _, at := range p.operands {
			unit := strings.TrimSuffix(p.Words[at].Text, ".service")
			p.Words[at].Names = []string{unit, unit + ".service"}
		}
	case "go", "golangci-lint":
		p.goPackages()
	case "gradle", "gradlew":
		p.gradle()
	case "mvn", "mvnw":
		p.mavenGoals()
	case "php":
		p.phpSettings()
	case "symfony":
		p.symfony()
	case "pipx":
		if run := p.last(); run != nil && p.entry.names[0] == "runpip" {
			run.Args, p.inner = append([]string{"pip"}, run.Args...), nil
		}
	case "sed":
		p.sedSuffix()
	case "source":
		p.head = len(p.Args) - max(0, len(p.operands)-1) // the file says what it does
		if args := p.operandTexts(); len(args) > 0 && !unknown.In(args[0]) {
			p.Also = append(p.Also, asProgram(args))
		}
	case "awk":
		p.awkSettings()
	case "yq":
		// A lone operand is the file, if there is one of that name.
		if operands := p.operandTexts(); len(operands) == 1 && p.roles[0].role == roleText && strings.Trim(operands[0], "./") != "" {
			p.roles = []operand{{role: roleAny}}
		}
	case "unzip":
		if !p.has("-d") {
			p.path(roleEdit, ".")
		}
	case "patch":
		if operands := p.operandTexts(); len(operands) == 0 {
			p.patches(p.value("-i", ""), p.value("-p", "4096"))
		}
	case "apply_patch":
		p.patches(strings.Join(p.operandTexts(), ""), "")
	case "chmod":
		p.chmod()
	case "ln":
		p.hardLinks()
	}
}

// given returns the last option that has the name, or nil. Those of a launched command do not count.
func (p *parser) given(name string) *Word {
	for i := len(p.Words) - p.foreign - 1; i >= 0; i-- {
		if w := &p.Words[i]; w.Option && w.Is(name) {
			return w
		}
	}
	return nil
}

func (p *parser) has(name string) bool {
	w := p.given(name)
	return w != nil && !w.Off
}

// value returns the value of an option, or otherwise if it is not given.
func (p *parser) value(name, otherwise string) string {
	if w := p.given(name); w != nil {
		return w.Value
	}
	return otherwise
}

// imply adds an option that the command has in effect.
func (p *parser) imply(name string, value ...string) {
	if o := p.lookup(name); o != nil && !p.has(name) {
		p.Words = append(p.Words, Word{Text: name, Names: o.names, Value: strings.Join(value, ""), Option: true, Valued: value != nil})
	}
}

// operandTexts returns the operands that have no role yet.
func (p *parser) operandTexts() []string {
	texts := make([]string, len(p.operands))
	for i, at := range p.operands {
		texts[i] = p.Words[at].Text
	}
	return texts
}

// last returns the command that the program launches, or nil.
func (p *parser) last() *Use {
	if n := len(p.Uses); n > 0 && (p.Uses[n-1].Kind == Runs || p.Uses[n-1].Kind == Interprets) {
		return &p.Uses[n-1]
	}
	return nil
}
