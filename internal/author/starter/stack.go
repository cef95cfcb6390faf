package starter

// This file has the rules for each kind of project.

import (
	"slices"
	"strings"
)

// A stack is a kind of project, known by any of its marker files.
type stack struct {
	name                 string
	markers, allow, deny string
}

// A tool is a package that a project may depend on.
type tool struct {
	name   string
	allow  string // its harmless commands
	output string // the folders that it builds into
}

func nodeTools() []tool {
	return []tool{
		{"astro", "astro check *,astro build *,astro dev *,astro preview *,astro sync *", "dist,.astro"},
		{"next", "next build *,next dev *,next lint *", ".next"},
		{"nuxt", "nuxi build *,nuxi dev *,nuxi typecheck *", ".nuxt,.output"},
		{"@angular/cli", "ng build *,ng serve *,ng test *,ng lint *", "dist,.angular"},
		{"@sveltejs/kit", "svelte-kit sync *", ".svelte-kit"},
		{"vite", "vite *", "dist"},
		{"typescript", "tsc *", ""},
		{"vue-tsc", "vue-tsc *", ""},
		{"svelte-check", "svelte-check *", ""},
		{"eslint", "eslint *", ""},
		{"stylelint", "stylelint *", ""},
		{"prettier", "prettier *", ""},
		{"@biomejs/biome", "biome *", ""},
		{"vitest", "vitest *", "coverage"},
		{"jest", "jest *", "coverage"},
		{"mocha", "mocha *", ""},
		{"@playwright/test", "playwright test *", "test-results"},
		{"cypress", "cypress run *", ""},
		{"prisma", "prisma generate *,prisma validate *,prisma format *", ""},
		{"drizzle-kit", "drizzle-kit generate *", ""},
	}
}

func phpTools() []tool {
	return []tool{
		{"phpunit/phpunit", "phpunit *", ""},
		{"pestphp/pest", "pest *", ""},
		{"phpstan/phpstan", "phpstan *", ""},
		{"larastan/larastan", "phpstan *", ""},
		{"vimeo/psalm", "psalm *", ""},
		{"laravel/pint", "pint *", ""},
		{"friendsofphp/php-cs-fixer", "php-cs-fixer *", ""},
		{"squizlabs/php_codesniffer", "phpcs *,phpcbf *", ""},
	}
}

// stacks returns the stacks of the project.
func (p *project) stacks() []stack {
	const (
		checkers = "pytest *,ruff check *,ruff format *,mypy *"
		python   = checkers + ",python -m pytest *,python3 -m pytest *,python -m unittest *,python3 -m unittest *" +
			",python --version,python3 --version,pip list *,pip show *"
		artisan = "test *,serve *,about *,route:list *,migrate:status *,make:*,config:clear *,view:clear *"
		console = "lint:*,debug:router *,debug:container *,cache:clear *,make:*"
		django  = "test *,check *,runserver *,makemigrations *,showmigrations *"
		forge   = "pr view *,pr list *,pr diff *,pr checks *,issue view *,issue list *,run view *,run list *"
	)
	all := []stack{
		p.node(),
		p.php(),
		{"Laravel", "artisan", prefixed("php artisan ", artisan), ""},
		{"Symfony", "symfony.lock", "bin/phpunit *,php bin/phpunit *," + prefixed("php bin/console ", console), ""},
		{
			"Python", "pyproject.toml,setup.py,setup.cfg,requirements.txt,Pipfile", python,
			"twine upload *,uv publish *,poetry publish *",
		},
		{"Django", "manage.py", prefixed("python manage.py ", django), ""},
		{"uv", "uv.lock", "uv sync *," + prefixed("uv run ", checkers), ""},
		{"Poetry", "poetry.lock", "poetry install *," + prefixed("poetry run ", checkers), ""},
		{
			"Go", "go.mod,go.work",
			prefixed("go ", "build *,test *,vet *,fmt *,list *,doc *,version") + ",gofmt *,golangci-lint run *", "",
		},
		{"Rust", "Cargo.toml", prefixed("cargo ", "build *,check *,test *,clippy *,fmt *"), "cargo publish *,cargo yank *"},
		// With a " *", further targets and variables would pass too.
		{"make", "Makefile,makefile,GNUmakefile", "make,make all,make build,make test,make check,make lint", ""},
		{
			"Docker Compose", "compose.yaml,compose.yml,docker-compose.yml,docker-compose.yaml",
			"docker ps *,docker compose ps *,docker compose logs *", "",
		},
		{"DDEV", ".ddev", "ddev describe *,ddev logs *", ""},
		{"GitHub", ".github", prefixed("gh ", forge), ""},
	}
	return slices.DeleteFunc(all, func(s stack) bool { return !slices.ContainsFunc(split(s.markers), p.has) })
}

func (p *project) node() stack {
	manager, runner := "npm", ""
	switch {
	case p.has("pnpm-lock.yaml"):
		manager, runner = "pnpm", "pnpm exec "
	case p.has("yarn.lock"):
		manager, runner = "yarn", "yarn "
	case p.has("bun.lock"), p.has("bun.lockb"):
		manager, runner = "bun", "bunx "
	}
	allow := []string{"node -v,node --version", prefixed(manager+" ", "-v,--version,install,outdated *")}
	if manager == "npm" { // with a " *", install would add any package
		allow = append(allow, "npm install --no-audit --no-fund,npm ci *,npm ls *,npm view *")
	} else {
		allow = append(allow, manager+" install --frozen-lockfile")
	}
	m := p.manifest("package.json")
	for _, script := range p.harmlessScripts(m, "test", "build", "lint") {
		allow = append(allow, manager+" run "+script)
		// Without run, npm knows only a few scripts, and bun has a test and a build of its own.
		if manager == "pnpm" || manager == "yarn" || script == "test *" || script == "start *" {
			allow = append(allow, manager+" "+script)
		}
	}
	for _, t := range m.tools(nodeTools()) {
		if allow = append(allow, prefixed("npx ", t.allow)); runner != "" {
			allow = append(allow, prefixed(runner, t.allow))
		}
	}
	deny := "npm publish *,npm unpublish *," + manager + " publish *"
	return stack{"Node", "package.json", strings.Join(allow, ","), deny}
}

func (p *project) php() stack {
	allow := []string{
		"php -v,php --version,php -l *", prefixed("composer ", "install *,validate *,show *,dump-autoload *"),
	}
	m := p.manifest("composer.json")
	for _, script := range p.harmlessScripts(m, "test") {
		allow = append(allow, "composer "+script, "composer run "+script)
	}
	allow = append(allow, "vendor/bin/phpunit *") // which frameworks bring along
	for _, t := range m.tools(phpTools()) {
		allow = append(allow, prefixed("vendor/bin/", t.allow))
	}
	return stack{"PHP", "composer.json", strings.Join(allow, ","), ""}
}

// prefixed puts a text before each pattern of a list.
func prefixed(prefix, list string) string { return prefix + strings.Join(split(list), ","+prefix) }
