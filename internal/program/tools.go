package program

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

// pnpm adds the spellings of pnpm and bun that depend on the operands.
func (p *parser) pnpm() {
	as := func(sub string) { p.amountTo([]amount{{words: []string{"PROGRAM", sub}}}, p.isFrom) }
	switch run := p.last(); p.entry.names[0] {
	case "install":
		if slices.ContainsFunc(p.operands, func(at int) bool { return !p.Words[at].Loose }) {
			as("add")
		}
	case otherSub:
		// What is no script is a package's program. Only a listed one is sure to be none.
		if p.Names[0] == "pnpm" && run != nil && run.Kind == Runs && lookup(run.Args[0]) != nil {
			as("exec")
		}
	}
}

// npmScripts reads the operands that stand for npm run.
func (p *parser) npmScripts() {
	for _, at := range p.operands {
		word := &p.Words[at]
		if p.Names[0] != "concurrently" {
			p.Also = append(p.Also, append([]string{"npm", "run"}, strings.Fields(word.Text)...))
		} else if tool, script, ok := strings.Cut(word.Text, ":"); ok && among("npm pnpm yarn bun", tool) {
			word.Text = tool + " run " + script
		}
	}
}

// yarnWorkspace reads what follows yarn workspace NAME, which is a command of yarn's.
func (p *parser) yarnWorkspace() {
	if run := p.last(); run != nil && run.Kind == Runs && len(p.subs) > 0 && strings.HasPrefix(p.Args[p.subs[0]], "workspace") {
		run.Args = append([]string{"yarn"}, run.Args...)
	}
}

// goPackages takes ./... for the folder that it starts from.
func (p *parser) goPackages() {
	for i, at := range p.operands {
		if folder, ok := strings.CutSuffix(p.Words[at].Text, "/..."); ok && len(p.roles) == 1 && p.roles[0].role.isPath() {
			p.path(p.roles[0].role, folder)
			p.operands[i] = -1
		}
	}
	if len(p.operands) > 0 {
		p.operands = slices.DeleteFunc(p.operands, func(at int) bool { return at < 0 })
		p.Traits &^= cwd
	}
}

// gradleTasks are the tasks of common plugins that rules are written about.
const gradleTasks = "clean publish publishPlugins publishToMavenLocal publishToMavenCentral publishToSonatype publishBundle publishApk " +
	"publishAllPublicationsToMavenCentralRepository publishAndReleaseToMavenCentral closeAndReleaseRepository uploadArchives artifactoryPublish " +
	"release deploy jib bootRun bootBuildImage dockerPush flywayClean flywayMigrate flywayRepair flywayUndo dropAll wrapper run " +
	"assembleRelease bundleRelease installDebug installRelease uninstallAll spotlessApply"

// gradle lets a rule about publish hold for :app:publish, and for pub.
func (p *parser) gradle() {
	for _, at := range p.operands {
		word := &p.Words[at]
		name := word.Text[strings.LastIndexByte(word.Text, ':')+1:]
		word.Names = []string{name}
		for task := range strings.FieldsSeq(gradleTasks) {
			if abbreviates(name, task) {
				word.Names = append(word.Names, task)
			}
		}
	}
}

// abbreviates reports whether short has the start of each word of a name in camel case, as pTML has of publishToMavenLocal.
func abbreviates(short, name string) bool {
	const small = "abcdefghijklmnopqrstuvwxyz"
	for i, c := range []byte(short) {
		if i > 0 && 'A' <= c && c <= 'Z' {
			name = strings.TrimLeft(name, small)
		}
		if name == "" || name[0] != c {
			return false
		}
		name = name[1:]
	}
	return short != "" && strings.TrimLeft(name, small) == ""
}

// mavenGoals lets a rule about release:perform hold for the goal's full name,
// org.apache.maven.plugins:maven-release-plugin:3.1.1:perform.
func (p *parser) mavenGoals() {
	for _, at := range p.operands {
		if parts := strings.Split(p.Words[at].Text, ":"); len(parts) > 2 {
			plugin := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(parts[1], "maven-"), "-plugin"), "-maven")
			p.Words[at].Names = []string{plugin + ":" + parts[len(parts)-1]}
		}
	}
}

// tuningSettings are those of php -d that load no code.
const tuningSettings = "memory_limit max_execution_time error_reporting display_errors display_startup_errors date.timezone zend.assertions " +
	"xdebug.mode pcov.enabled opcache.enable opcache.enable_cli"

// phpSettings leaves them out of Plain, so that an allow for php artisan * holds with -d memory_limit=-1.
// A second line in the value would be a second setting.
func (p *parser) phpSettings() {
	for _, w := range p.Words[:len(p.Words)-p.foreign] {
		if name, _, _ := strings.Cut(w.Value, "="); w.Option && w.Is("-d") && among(tuningSettings, name) && !unknown.In(w.Value) && !strings.Contains(w.Value, "\n") {
			if arg := p.Args[w.Arg]; arg == w.Text {
				p.dropped = append(p.dropped, w.Arg, w.Arg+1)
			} else if strings.HasPrefix(arg, w.Text) {
				p.dropped = append(p.dropped, w.Arg)
			}
		}
	}
}

// symfony hands a command that is not its own to the project's console.
func (p *parser) symfony() {
	if run := p.last(); run != nil && run.Kind == Runs && p.entry.names[0] == otherSub && lookup("console").subFor(run.Args[0]) != nil {
		run.Args = append([]string{"console"}, run.Args...)
	}
}
