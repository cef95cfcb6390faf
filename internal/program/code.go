package program

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/glob"
)

// A code says what an entry cannot. The entry names it, as in +code=tar.
type code struct {
	name   string
	start  func(*parser) // runs before any argument is read
	adjust func(*parser) // runs before the operands get their roles
	end    func(*parser) // runs after that
}

// codes returns all that an entry can name.
func codes() []code {
	return []code{
		{name: "awk", adjust: (*parser).awkSettings, end: (*parser).awk},
		{name: "chmod", adjust: (*parser).chmod},
		{name: "compiler", end: (*parser).linkerFiles},
		{name: "concurrently", adjust: (*parser).concurrently},
		{name: "curl", adjust: (*parser).curl, end: (*parser).curlSets},
		{name: "entrypoint", adjust: (*parser).entrypoint},
		{name: "env", adjust: (*parser).env},
		{name: "fd", adjust: (*parser).fd},
		{name: "file-urls", adjust: func(p *parser) { p.filesAfter("file://", "fileb://") }},
		{name: "at-files", adjust: func(p *parser) { p.filesAfter("@") }},
		{name: "find", start: (*parser).find},
		{name: "forge-api", adjust: (*parser).apiMethod},
		{name: "forge-checkout", adjust: (*parser).forgeCheckout},
		{name: "git-add", adjust: (*parser).gitAdd},
		{name: "git-apply", adjust: (*parser).gitApply},
		{name: "git-branch", adjust: (*parser).gitBranch},
		{name: "git-checkout", adjust: (*parser).gitCheckout},
		{name: "git-clean", adjust: (*parser).gitClean},
		{name: "git-config", adjust: (*parser).gitConfig},
		{name: "git-format-patch", adjust: (*parser).gitFormatPatch},
		{name: "git-push", adjust: (*parser).gitPush},
		{name: "git-restore", adjust: (*parser).gitRestore},
		{name: "git-switch", adjust: (*parser).gitSwitch},
		{name: "git-tag", adjust: (*parser).gitTag},
		{name: "go", adjust: (*parser).goPackages},
		{name: "gradle", adjust: (*parser).gradle},
		{name: "httpie", adjust: (*parser).httpie},
		{name: "imagemagick", end: (*parser).imageFormats},
		{name: "kill", adjust: (*parser).killSignal},
		{name: "kubectl", adjust: (*parser).resources},
		{name: "ln", adjust: (*parser).hardLinks},
		{name: "maven", adjust: (*parser).mavenGoals},
		{name: "mkfs", adjust: (*parser).mkfs},
		{name: "mongo", adjust: (*parser).mongo},
		{name: "npm", adjust: (*parser).npmLocation},
		{name: "npm-run-all", adjust: (*parser).npmRunAll},
		{name: "parallel", adjust: (*parser).parallel},
		{name: "patch", adjust: (*parser).patch},
		{name: "apply-patch", adjust: (*parser).applyPatch},
		{name: "php", adjust: (*parser).phpSettings},
		{name: "pnpm-install", adjust: (*parser).pnpmInstall},
		{name: "pnpm-script", adjust: (*parser).pnpmScript},
		{name: "rg", adjust: (*parser).ripgrep},
		{name: "runpip", adjust: func(p *parser) { p.handTo("pip") }},
		{name: "sed", adjust: (*parser).sedSuffix, end: (*parser).sed},
		{name: "send-keys", adjust: (*parser).sendKeys},
		{name: "service", adjust: (*parser).service},
		{name: "source", adjust: (*parser).source},
		{name: "sqlite", adjust: (*parser).sqlite},
		{name: "symfony", adjust: (*parser).symfony},
		{name: "systemctl", adjust: (*parser).unitNames},
		{name: "tar", start: (*parser).unbundle, adjust: (*parser).tar},
		{name: "unpack", end: (*parser).unpacksHere},
		{name: "wget", adjust: (*parser).wget},
		{name: "windows-shell", adjust: (*parser).windowsShell},
		{name: "xargs", adjust: (*parser).xargs},
		{name: "yarn-workspace", adjust: func(p *parser) { p.handTo("yarn") }},
		{name: "yq", adjust: (*parser).yq},
		{name: "zstd", end: (*parser).zstd},
	}
}

// given returns the last option that has the name, or nil. Those of a launched command do not count.
func (p *parser) given(name string) *Word {
	for i := len(p.Words) - p.launchedWords - 1; i >= 0; i-- {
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
		word := Word{Text: name, Names: o.names, Value: strings.Join(value, ""), Option: true, Valued: value != nil}
		p.Words = append(p.Words, word)
		if o.effect != nil {
			p.Traits |= o.effect.add & marks
		}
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
	if len(p.Uses) == 0 {
		return nil
	}
	if use := &p.Uses[len(p.Uses)-1]; use.Kind == Runs || use.Kind == Interprets {
		return use
	}
	return nil
}

// hasAny reports whether any of some options is given.
func (p *parser) hasAny(names ...string) bool { return slices.ContainsFunc(names, p.has) }

// among reports whether name matches one of the patterns, which blanks part.
func among(patterns, name string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		if glob.Text(pattern, name) {
			return true
		}
	}
	return false
}
