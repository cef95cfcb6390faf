package program

import (
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

// pnpmInstall notes that pnpm install, or bun install, is add if it names a package.
func (p *parser) pnpmInstall() {
	namesPackage := slices.ContainsFunc(p.operands, func(at int) bool { return !p.Words[at].Loose })
	if namesPackage && p.entry.names[0] == "install" {
		p.spellAs([]spelling{{words: []string{"PROGRAM", "add"}}}, p.isFrom)
	}
}

// pnpmScript notes that pnpm NAME is pnpm exec NAME if that is no script. Only a listed program is sure to be none.
func (p *parser) pnpmScript() {
	if run := p.last(); run != nil && run.Kind == Runs && lookup(run.Args[0]) != nil {
		p.spellAs([]spelling{{words: []string{"PROGRAM", "exec"}}}, p.isFrom)
	}
}

// npmLocation reads --location=global as -g.
func (p *parser) npmLocation() {
	if p.value("--location", "") == "global" {
		p.imply("-g")
	}
}

// npmRunAll reads each operand as a script for npm run.
func (p *parser) npmRunAll() {
	for _, script := range p.operandTexts() {
		p.Also = append(p.Also, append([]string{"npm", "run"}, strings.Fields(script)...))
	}
}

// concurrently reads npm:NAME as npm run NAME.
func (p *parser) concurrently() {
	for _, at := range p.operands {
		word := &p.Words[at]
		if tool, script, ok := strings.Cut(word.Text, ":"); ok && among("npm pnpm yarn bun", tool) {
			word.Text = tool + " run " + script
		}
	}
}

// handTo makes the launched words the arguments of a program, as they are after yarn workspace NAME.
func (p *parser) handTo(program string) {
	if run := p.last(); run != nil && run.Kind == Runs {
		run.Args = append([]string{program}, run.Args...)
	}
}

// goPackages takes ./... for the folder that it starts from.
func (p *parser) goPackages() {
	for i, at := range p.operands {
		folder, ok := strings.CutSuffix(p.Words[at].Text, "/...")
		if ok && len(p.roles) == 1 && p.roles[0].role.isPath() {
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
const gradleTasks = "clean publish publishPlugins publishToMavenLocal publishToMavenCentral publishToSonatype " +
	"publishBundle publishApk publishAllPublicationsToMavenCentralRepository publishAndReleaseToMavenCentral " +
	"closeAndReleaseRepository uploadArchives artifactoryPublish release deploy jib bootRun bootBuildImage dockerPush " +
	"flywayClean flywayMigrate flywayRepair flywayUndo dropAll wrapper run assembleRelease bundleRelease " +
	"installDebug installRelease uninstallAll spotlessApply"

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

// abbreviates reports whether short has the start of each word of a name in camel
// case, as pTML has of publishToMavenLocal.
func abbreviates(short, name string) bool {
	for i, c := range []byte(short) {
		if i > 0 && 'A' <= c && c <= 'Z' {
			name = strings.TrimLeft(name, lowerCase)
		}
		if name == "" || name[0] != c {
			return false
		}
		name = name[1:]
	}
	return short != "" && strings.TrimLeft(name, lowerCase) == ""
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
const tuningSettings = "memory_limit max_execution_time error_reporting display_errors display_startup_errors " +
	"date.timezone zend.assertions xdebug.mode pcov.enabled opcache.enable opcache.enable_cli"

// phpSettings leaves them out of Plain, so that an allow for php artisan * holds with -d memory_limit=-1.
// A second line in the value would be a second setting.
func (p *parser) phpSettings() {
	for _, w := range p.Words[:len(p.Words)-p.launchedWords] {
		name, _, _ := strings.Cut(w.Value, "=")
		tunes := among(tuningSettings, name) && !unknown.In(w.Value) && !strings.Contains(w.Value, "\n")
		if w.Option && w.Is("-d") && tunes {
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
	if run := p.last(); run != nil && run.Kind == Runs && lookup("console").subFor(run.Args[0]) != nil {
		p.handTo("console")
	}
}
