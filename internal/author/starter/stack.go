package starter

// This file has the rules for each kind of project.

import (
	"slices"
	"strings"
)

// A stack is a kind of project, known by any of its marker files.
type stack struct {
	name, markers    string
	allow, ask, deny string
}

// The subcommands of frameworks that look, test or write code. None changes a database.
const (
	artisanCommands = `--version,list *,about *,test *,serve *,make:*,route:*,view:*,config:clear *,cache:clear *
optimize:clear *,migrate:status *`

	consoleCommands = `list *,about *,debug:*,lint:*,make:*,router:match *,cache:clear *,cache:warmup *,assets:install *
doctrine:schema:validate *,doctrine:migrations:status *,doctrine:migrations:diff *`

	wpCommands = `--info,core version *,plugin list *,plugin status *,theme list *,option get *,post list *,post get *
post-type list *,user list *,cron event list *,rewrite list *,rewrite flush *,cache flush *,db tables *,i18n *`

	djangoCommands = `test *,check *,runserver *,makemigrations *,showmigrations *,sqlmigrate *,makemessages *
collectstatic *,startapp *`

	railsCommands = `-v,about,test *,test:system,routes *,server *,s *,generate *,g *,db:migrate:status,zeitwerk:check
assets:precompile`

	forgeCommands = `pr view *,pr list *,pr diff *,pr checks *,issue view *,run view *,run list *`
)

// stacks returns the stacks of the project. Nothing is allowed to run in a container, where the sandbox does not reach.
func (p *project) stacks() []stack {
	all := []stack{
		p.node(),
		p.php(),
		{name: "Laravel", markers: "artisan", allow: prefixed("php artisan ", artisanCommands)},
		{
			name: "Symfony", markers: "symfony.lock",
			allow: "bin/phpunit *,php bin/phpunit *," + prefixed("php bin/console ,bin/console ", consoleCommands),
		},
		{name: "WordPress", markers: "wp-config.php,wp-content,wp-cli.yml", allow: prefixed("wp ", wpCommands)},
		p.python(),
		p.django(),
		p.ruby(),
		{name: "Rails", markers: "bin/rails", allow: prefixed("bin/rails ,bundle exec rails ", railsCommands)},
		{
			name: "Go", markers: "go.mod,go.work",
			allow: prefixed("go ", "build *,test *,vet *,fmt *,list *,doc *,version") + ",gofmt *,golangci-lint run *",
		},
		{
			name: "Rust", markers: "Cargo.toml",
			allow: prefixed("cargo ", "build *,check *,test *,clippy *,fmt *"), deny: "cargo publish *,cargo yank *",
		},
		{ // with a " *", further targets and variables would pass too
			name: "make", markers: "Makefile,makefile,GNUmakefile",
			allow: "make," + prefixed("make ", "all,build,test,check,lint"),
		},
		{
			name: "Docker Compose", markers: "compose.yaml,compose.yml,docker-compose.yml,docker-compose.yaml",
			allow: "docker ps *,docker compose ps *,docker compose logs *",
		},
		{name: "DDEV", markers: ".ddev", allow: prefixed("ddev ", "describe *,status *,list *,logs *")},
		{name: "GitHub", markers: ".github", allow: prefixed("gh ", forgeCommands)},
	}
	return slices.DeleteFunc(all, func(s stack) bool { return !slices.ContainsFunc(split(s.markers), p.has) })
}

func (p *project) node() stack {
	manager, runners := "npm", "npx "
	switch {
	case p.has("pnpm-lock.yaml"):
		manager, runners = "pnpm", "npx ,pnpm exec ,pnpm "
	case p.has("yarn.lock"):
		manager, runners = "yarn", "npx ,yarn "
	case p.has("bun.lock"), p.has("bun.lockb"):
		manager, runners = "bun", "npx ,bunx "
	}
	// With a " *", install would add any package.
	own := "-v,--version,install,outdated *,audit *,ls *,list *,"
	if manager == "npm" {
		own += "install --no-audit --no-fund,i,i --no-audit --no-fund,ci *,view *"
	} else {
		own += "install --frozen-lockfile,why *"
	}
	allow := []string{"node -v,node --version", prefixed(manager+" ", own)}
	m := p.manifest("package.json")
	for _, script := range p.harmlessScripts(m, "build", "lint", "test") {
		allow = append(allow, manager+" run "+script)
		// Without run, npm knows only a few scripts, and bun has a test and a build of its own.
		if manager == "pnpm" || manager == "yarn" || script == "test *" || script == "start *" {
			allow = append(allow, manager+" "+script)
		}
	}
	allow = append(allow, prefixed(runners, toolCommands(m.tools(nodeTools()))))
	return stack{
		name: "Node", markers: "package.json", allow: strings.Join(allow, ","),
		ask:  prefixed(manager+" run ", strings.Join(deployScripts(m), ",")),
		deny: "npm publish *,npm unpublish *," + manager + " publish *",
	}
}

func (p *project) php() stack {
	m := p.manifest("composer.json")
	allow := []string{
		"php -v,php --version,php -l *",
		prefixed("composer ", "install *,validate *,show *,outdated *,dump-autoload *"),
		prefixed("composer ,composer run ", strings.Join(p.harmlessScripts(m, "test"), ",")),
		prefixed("vendor/bin/", "phpunit *,"+toolCommands(m.tools(phpTools()))), // frameworks bring PHPUnit along
	}
	return stack{
		name: "PHP", markers: "composer.json", allow: strings.Join(allow, ","),
		ask: prefixed("composer run ", strings.Join(deployScripts(m), ",")),
	}
}

// pythonRunner returns the command that runs a program in the project's environment, and the one that fills it.
func (p *project) pythonRunner() (run, install string) {
	switch {
	case p.has("uv.lock"):
		return "uv run ", "uv sync *,uv pip list *,uv tree *"
	case p.has("poetry.lock"):
		return "poetry run ", "poetry install *,poetry show *"
	}
	return "", ""
}

func (p *project) python() stack {
	const markers = "pyproject.toml,setup.py,setup.cfg,requirements.txt,requirements-dev.txt,Pipfile"
	tools := "pytest *,ruff check *,ruff format *,mypy *," + toolCommands(p.mentioned(pythonTools(), markers))
	run, install := p.pythonRunner()
	allow := []string{
		prefixed("python ,python3 ", "--version,-m pytest *,-m unittest *,-m py_compile *"),
		"pip list *,pip show *,pip freeze *", install, tools, prefixed(run, tools),
	}
	if p.has("requirements.txt") {
		allow = append(allow, "pip install -r requirements.txt")
	}
	if p.has(".venv/bin/activate") {
		allow = append(allow, "source .venv/bin/activate")
	}
	return stack{
		name: "Python", markers: markers, allow: strings.Join(allow, ","),
		deny: "twine upload *,uv publish *,poetry publish *",
	}
}

func (p *project) django() stack {
	other := "python3 "
	if run, _ := p.pythonRunner(); run != "" {
		other = run + "python "
	}
	commands := prefixed("manage.py ", djangoCommands)
	return stack{name: "Django", markers: "manage.py", allow: prefixed("python ,"+other, commands)}
}

func (p *project) ruby() stack {
	allow := []string{
		"ruby -v,ruby -c *", prefixed("bundle ", "install *,check *,list *,info *,outdated *,exec rake test,exec rake -T"),
		prefixed("bundle exec ,bin/", toolCommands(p.mentioned(rubyTools(), "Gemfile"))),
	}
	return stack{name: "Ruby", markers: "Gemfile", allow: strings.Join(allow, ","), deny: "gem push *"}
}

// toolCommands returns the harmless commands of some tools, as one list.
func toolCommands(tools []tool) (list string) {
	for _, t := range tools {
		list += t.allow + ","
	}
	return list
}

// prefixed puts each of some prefixes before each pattern of a list.
func prefixed(prefixes, list string) string {
	var patterns []string
	for _, pattern := range split(list) {
		for _, prefix := range split(prefixes) {
			patterns = append(patterns, prefix+pattern)
		}
	}
	return strings.Join(patterns, ",")
}
