package network

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/leitplanke/planke/internal/state"
)

func TestReadSettings(t *testing.T) {
	for _, tt := range []struct{ file, text, want string }{
		{".npmrc", "\ufeff@a:registry = \"https://NPM.test:8443/x\"\r\n; registry=https://old.test\r\n", "npm npm.test"},
		{"~/.npmrc", "//a.test/:_authToken=x\nregistry=https://me:pa=s,s@npm.test/", "npm npm.test"},
		{"~/.npmrc", "registry=https://${HOST}/\nhttps-proxy=http://me:x@proxy.test:3128", "proxy proxy.test:3128"},
		{".npmrc", "registry=https://*.test/", ""},
		{".yarnrc", "registry \"https://y.test\"\nproxy \"http://p.test:80\"", "npm y.test, proxy p.test:80"},
		{"web/themes/a/.yarnrc.yml", "npmScopes:\n  a:\n    npmRegistryServer: 'https://y.test'", "npm y.test"},
		{"node_modules/a/.npmrc", "registry=https://theirs.test", ""},
		{
			"package.json", `{"homepage": "https://home.test", "dependencies": {"a": "^1", "b": "me/b", "c": "file:../c",
			"d": "git+ssh://git@git.test:2222/d.git#v1", "e": "npm:@a/e@1", "f": "", "g": "../g"}}`,
			"git git.test github.com, npm git.test github.com",
		},
		{
			"package-lock.json", "\"resolved\": \"https://npm.test/a.tgz\",\n\"url\": \"https://sponsor.test\"",
			"npm npm.test",
		},
		{"pnpm-lock.yaml", "    resolution: {tarball: https://t.test/a.tgz}", "npm t.test"},
		{
			"composer.json", `{"homepage":"https://home.test","repositories":{"a":{"url":"https:\/\/satis.test"},
			"b":{"url":"git@git.test:b.git"},"packagist.org":false}}`, "composer git.test satis.test, git git.test",
		},
		{
			"composer.lock", `{"packages": [{"dist": {"url": "https://d.test/a"}, "funding": [{"url": "https://f.test"}]}]}`,
			"composer d.test",
		},
		{"composer.json", "{", ""},
		{"~/.config/pip/pip.conf", "[global]\nextra-index-url =\n  https://a.test/s\n  https://b.test", "pypi a.test b.test"},
		{"requirements-dev.txt", "--index-url https://a.test\nflask # see https://docs.test", "pypi a.test"},
		{"pyproject.toml", "Homepage = \"https://home.test\"\n[[tool.uv.index]]\nurl = \"https://a.test\"", "pypi a.test"},
		{"~/.config/go/env", "GOPROXY=https://a.test,https://b.test|direct", "go a.test b.test"},
		{"go.mod", "go 1.26\nrequire git.test/a/b v1.0.0\nreplace x => ../x", "git git.test, go git.test"},
		{"~/.cargo/config.toml", "[source.m]\nregistry = \"sparse+https://c.test/\"", "cargo c.test"},
		{".git/config", "[remote \"o\"]\n\turl = me@git.test:a.git\n\turl = /srv/a:b.git", "git git.test"},
		{".pre-commit-config.yaml", "repos:\n- repo: https://hooks.test/a\n- repo: local", "git hooks.test"},
		{".gitmodules", "\turl = ssh://git@[2001:db8::1]:22/a", "git 2001:db8::1"},
		{"~/.gitconfig", "[url \"https://mirror.test/\"]\n\tinsteadOf = gh:", "git mirror.test"},
	} {
		f := newFixture(t, "", map[string]string{tt.file: tt.text})
		found, machine := readSettings(f.place(), f.getenv, time.Time{}), newFixture(t, "", nil)
		theirs := readSettings(machine.place(), machine.getenv, time.Time{}) // what /etc adds
		found.Sources["proxy"], theirs.Sources["proxy"] = found.Proxies, theirs.Proxies
		var got []string
		for _, ecosystem := range slices.Sorted(maps.Keys(found.Sources)) {
			hosts := slices.DeleteFunc(found.Sources[ecosystem], func(host string) bool {
				return slices.Contains(theirs.Sources[ecosystem], host)
			})
			if slices.Sort(hosts); len(hosts) > 0 {
				got = append(got, ecosystem+" "+strings.Join(hosts, " "))
			}
		}
		if strings.Join(got, ", ") != tt.want {
			t.Errorf("%s with %q: got %q, want %q", tt.file, tt.text, got, tt.want)
		}
	}
}

func TestLaterSettingsAreNotTheUsers(t *testing.T) {
	f := newFixture(t, `"ask"`, map[string]string{".npmrc": "registry=https://first.test"})
	f.env["PIP_INDEX_URL"] = "https://pip.test/simple"
	store := state.Open(f.getenv)
	Remember(store, "s", f.place(), f.getenv)
	f.write(".npmrc", "registry=https://later.test")
	Remember(store, "s", f.place(), f.getenv)

	g := f.gate(Call{Session: "s"})
	if !g.isSource("npm", "first.test") || !g.isSource("pypi", "pip.test") || g.isSource("npm", "later.test") {
		t.Errorf("the session has %v", g.settings().Sources)
	}
	if g := f.gate(Call{Session: "next"}); !g.isSource("npm", "later.test") {
		t.Errorf("the next session has %v", g.settings().Sources)
	}
	if found := readSettings(f.place(), f.getenv, time.Unix(1, 0)); slices.Contains(found.Sources["npm"], "later.test") {
		t.Error("a file counts that changed after the command began")
	}
}
