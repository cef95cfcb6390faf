package starter

// A tool is a package that a project may depend on.
type tool struct {
	name   string
	allow  string // its harmless commands
	output string // the folders that it builds into
}

func nodeTools() []tool {
	return []tool{
		{"astro", "astro check *,astro build *,astro dev *,astro preview *,astro sync *", "dist,.astro"},
		{"next", "next build *,next dev *,next start *,next lint *", ".next"},
		{"nuxt", "nuxi build *,nuxi dev *,nuxi typecheck *", ".nuxt,.output"},
		{"@angular/cli", "ng build *,ng serve *,ng test *,ng lint *", "dist,.angular"},
		{"@sveltejs/kit", "svelte-kit sync *", ".svelte-kit"},
		{"@wordpress/scripts", "wp-scripts build *,wp-scripts start *,wp-scripts lint-*,wp-scripts test-unit-js *", ""},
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
		{"wp-coding-standards/wpcs", "phpcs *,phpcbf *", ""},
		{"rector/rector", "rector *", ""},
	}
}

func pythonTools() []tool {
	return []tool{
		{"black", "black *", ""},
		{"isort", "isort *", ""},
		{"flake8", "flake8 *", ""},
		{"pylint", "pylint *", ""},
		{"pyright", "pyright *", ""},
		{"coverage", "coverage run -m pytest *,coverage report *", ""},
	}
}

func rubyTools() []tool {
	return []tool{
		{"rspec", "rspec *", ""},
		{"rubocop", "rubocop *", ""},
		{"standard", "standardrb *", ""},
		{"brakeman", "brakeman *", ""},
	}
}
