package main

import (
	"strings"
	"testing"
)

const database = `sqlite3 data/shop.db 'pragma journal_mode=wal; create table orders(item);
insert into orders values (1), (2)'`

// After each accident, undo --all gives back the first tree and redo the second.
func TestUndoAccidents(t *testing.T) {
	for name, test := range map[string]struct {
		setUp  string
		calls  []string
		notice string // of the first call
	}{
		"ignored data":   {"", []string{"rm -rf uploads dist"}, "removed uploads/photo.jpg, which git cannot restore"},
		"overwrite":      {"", []string{"echo > notes.md"}, "overwrote notes.md"},
		"append":         {"", []string{"echo more >> notes.md"}, ""},
		"committed file": {"", []string{"rm README.md", "echo new > README.md"}, ""},
		"checkout":       {"", []string{"git checkout -q ."}, "overwrote src/cart.js"},
		"clean":          {"", []string{"git clean -qfdx -e .env", "git reset -q --hard"}, "notes.md"},
		"stash":          {"", []string{"git stash -qu", "git stash pop -q"}, ""},
		"branch":         {"", []string{"git branch -qD coupons"}, "removed git branch coupons"},
		"packed branch":  {"git gc -q", []string{"git branch -qD coupons"}, "removed git branch coupons"},
		"prune": {"", []string{
			"git stash clear", "git branch -qD coupons; git reflog expire --expire=now --all; git gc -q --prune=now",
		}, "removed git stash"},
		"commit":         {"", []string{"git switch -qc new; git commit -qam new", "git config user.name Other"}, ""},
		"repository":     {"", []string{"rm -rf .git || true", "git init -q"}, "removed git repository .git"},
		"new repository": {"", []string{"git clone -q . copy", "cd copy; touch a; git add a; git commit -qm a"}, ""},
		"worktree":       {"", []string{"git worktree add -q side coupons"}, ""},
		"project":        {"echo 'cd; rm -rf shop; true' > ../accident.sh", []string{"bash ../accident.sh"}, "removed"},
		"renamed folder": {"", []string{"mv src lib", "echo more >> lib/cart.js", "mv uploads lib/media"}, ""},
		"folder with dependencies": {"mkdir -p src/node_modules/pad; echo pad | tee src/node_modules/pad/{index.js,a.db}",
			[]string{"mv src web", "mv web site"}, ""},
		"into output": {"", []string{"mv notes.md uploads dist/; echo > dist/notes.md"}, "removed notes.md"},
		"into temp": {"",
			[]string{`d=$(mktemp -d); mv notes.md "$d"; echo > "$d/notes.md"; rm -r "$d"`}, "notes.md"},
		"data named as build": {"mkdir uploads/vendor; echo x > uploads/vendor/a",
			[]string{"rm -r uploads/vendor"}, "vendor/a"},
		"tracked dependencies": {"mkdir node_modules; echo x > node_modules/a; git add -f node_modules",
			[]string{"rm -rf .git node_modules || true"}, "node_modules/a"},
		"folder for link": {"", []string{"rm -r src; ln -s uploads src"}, "src/cart.js"},
		"link for folder": {"ln -s src lib", []string{"rm lib; mkdir lib; echo x > lib/cart.js"}, "lib"},
		"through a link":  {"ln -s ../notes.md src/link", []string{"echo > src/link"}, "overwrote notes.md"},
		"hard links":      {"ln notes.md src/same", []string{"echo x > notes.md", "rm src/same"}, "src/same"},
		"one hard link":   {"ln notes.md src/same", []string{"echo x > notes.md; rm notes.md"}, "notes.md"},
		"modes":           {"", []string{"chmod -R go-rwx src uploads; chmod a-w src; chmod +x notes.md"}, ""},
		"outside": {"mkdir ../docs; echo x > ../docs/offer",
			[]string{"rm -r ../docs", "mkdir -p ../a/b"}, "~/docs/offer"},
		"database":   {database, []string{"sqlite3 data/shop.db 'drop table orders'"}, "overwrote data/shop.db"},
		"large file": {"head -c 20000000 /dev/urandom > data/big", []string{"echo x >> data/big", "rm data/big"}, ""},
		"submodule": {"git -c protocol.file.allow=always submodule -q add ./ lib/shop; echo x > lib/shop/new",
			[]string{"cd lib/shop; git clean -qf; git commit -q --allow-empty -m x", "git submodule -q deinit -f lib/shop"},
			"lib/shop/new"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inBothWays(t, func(s *shop) {
				if s.checksLinks = strings.HasPrefix(test.setUp, "ln "); test.setUp == database {
					s.need("sqlite3")
				}
				s.user(test.setUp)
				first := s.tree()
				out := s.agent(test.calls[0])
				if s.contains(out, test.notice); test.notice == "" && out != "" {
					s.Errorf("a needless notice: %s", out)
				}
				for _, call := range test.calls[1:] {
					s.agent(call)
				}
				second := s.tree()
				s.Log(s.planke("review"), s.planke("undo --all --yes"))
				s.is(first, "after undo")
				s.Log(s.planke("redo --yes"))
				s.is(second, "after redo")
				for range test.calls {
					s.Log(s.planke("undo --yes"))
				}
				s.is(first, "after undoing call by call")
			})
		})
	}
}

// Undo takes back what calls did and nothing else, whatever the user has done since.
func TestUndoBesideTheUser(t *testing.T) {
	const commit = "echo mine > mine.txt; git add mine.txt; git commit -qm mine"
	for name, test := range map[string]struct {
		steps      []string // those that begin with "! " are the user's
		undo       string
		says, then string
	}{
		"changed since": {[]string{"echo a | tee notes.md README.md", "! echo mine >> notes.md"}, "",
			"leave    notes.md  (changed since)", "grep mine notes.md; grep Shop README.md"},
		"only saved again": {[]string{"echo a > notes.md", "! cp notes.md x; mv x notes.md"}, "",
			"Undone", "grep customer notes.md"},
		"forced": {[]string{"echo a > notes.md", "! echo mine > notes.md"}, "--force",
			"Undone", "grep customer notes.md; planke redo -y; grep mine notes.md"},
		"between two calls": {[]string{"echo a > notes.md", "! echo mine > notes.md", "echo b > notes.md"}, "--all",
			"between two calls", "grep mine notes.md"},
		"in a new folder": {[]string{"mkdir new; touch new/a", "! touch new/mine"}, "",
			"remove   new/a", "test -e new/mine -a ! -e new/a"},
		"some paths": {[]string{"rm -r src uploads", "echo a > notes.md"}, "-- uploads/photo.jpg",
			"Undone", "test -e uploads/photo.jpg -a ! -e src; planke undo --all -y; grep unsaved src/cart.js"},
		"a link in the folder's place": {[]string{"rm -r uploads", "! ln -s src uploads"}, "--all",
			"leave", "test ! -e src/photo.jpg"},
		"edit of a moved file": {[]string{"mv notes.md todo.md", "! echo mine > todo.md"}, "",
			"leave    todo.md", "grep customer notes.md; grep mine todo.md"},
		"commit on top": {[]string{"git commit -qam agent; git branch -qD coupons", "! " + commit}, "--force",
			"git branch main  (it has later commits", "git log -1 --format=%s | grep mine; git rev-parse coupons"},
		"commit on a new branch": {[]string{"git switch -qc new", "! " + commit}, "",
			"leave    git HEAD", "git log -1 --format=%s | grep mine"},
		"commit of what was staged": {[]string{"git add notes.md", "! git commit -qm mine"}, "",
			"leave    git index", "git diff --cached --quiet"},
		"commit in a new repository": {[]string{"git init -q new", "! cd new; " + commit}, "--force",
			"used since", "git -C new log -1 --format=%s | grep mine"},
		"commit and gc after gc": {[]string{"git gc -q", "! " + commit + "; git gc -q"}, "",
			"", "git log -1 --format=%s | grep mine; git rev-parse coupons stash"},
		"packed refs changed": {[]string{"! git gc -q", "git branch -qD coupons", "! git tag v1; git pack-refs"}, "",
			"Undone", "git rev-parse coupons v1"},
		"switch to a new branch": {[]string{"git branch new", "! git switch -q new"}, "",
			"it is checked out", "git rev-parse HEAD"},
		"pruned by the user": {[]string{"git stash clear", "! git gc -q --prune=now"}, "",
			"git has pruned", "! git rev-parse -q --verify stash"},
		"pruned by a later call": {[]string{"git stash clear", "git gc -q --prune=now"}, "1",
			"Undone", "git stash show -p | grep stashed"},
		"new repository by the user": {[]string{"rm -rf .git || true", "! git init -q -b main"}, "",
			"", "git rev-parse main coupons stash"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inBothWays(t, func(s *shop) {
				for _, step := range test.steps {
					if script, own := strings.CutPrefix(step, "! "); own {
						s.user(script)
					} else {
						s.agent(step)
					}
				}
				out, status := s.try(strings.Fields("planke undo --yes " + test.undo)...)
				if s.Log(out); (status == 1) != strings.Contains(out, "leave") {
					s.Errorf("the exit status is %d", status)
				}
				s.contains(out, test.says)
				s.user("set -x; git fsck --no-dangling; " + test.then)
			})
		})
	}
}

func TestUndoInALinkedWorktree(t *testing.T) {
	inBothWays(t, func(s *shop) {
		s.user("git worktree add -q ../side -b side")
		s.dir = s.home + "/side"
		first := s.tree()
		s.agent("echo x > a; git add a; git commit -qm a; git branch -qD coupons; git stash clear")
		s.planke("undo --yes")
		s.is(first, "after undo")
	})
}

func TestUndoKeepsDotenvFilesAndDatabasesInBuildOutput(t *testing.T) {
	inBothWays(t, func(s *shop) {
		s.user("mkdir -p dist/a/b; echo KEY=1 > dist/.env; echo rows > dist/a/b/app.sqlite")
		s.write("clean.sh", "rm -rf dist")
		s.agent("sh clean.sh")
		s.planke("undo --yes")
		s.user("grep KEY dist/.env; grep rows dist/a/b/app.sqlite; test ! -e dist/index.html")
	})
}

func TestACallThatChangesNothingIsNotRecorded(t *testing.T) {
	inBothWays(t, func(s *shop) {
		s.agent("cat notes.md; rm -r dist; mkdir dist; echo x > dist/a")
		if !s.walked {
			s.user(`test -z "$(ls -A ~/.local/state/planke/undo)"`)
		}
		s.user("touch -t 200001010000 README.md") // which makes git write its index anew
		s.agent("touch tmp; rm tmp; git status; sed -i s/nothing// notes.md")
		s.contains(s.planke("review"), "No changes are recorded")
		s.user(`test -z "$(find ~/.local/state/planke/undo -path '*/calls/*' -o -path '*/pending/*')"`)
	})
}
