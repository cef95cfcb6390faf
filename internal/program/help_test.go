//go:build tools

package program

import (
	"context"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// helpCommands print their help and do nothing else. Each ends with the option that asks for it.
const helpCommands = `awk --help,base64 --help,bzip2 --help,cat --help,chmod --help,chown --help,cmp --help,cp --help
cpio --help,csplit --help,curl --help all,cut --help,date --help,diff --help,du --help,file --help,gcc --help
grep --help,gzip --help,iconv --help,install --help,jq --help,ln --help,ls --help,make --help,mv --help,mysql --help
mysqldump --help,nl --help,node --help,od --help,patch --help,pg_dump --help,pg_restore --help,php --help,psql --help
pytest --help,rg --help,rsync --help,sed --help,shred --help,shuf --help,sort --help,split --help,strace --help
tar --help,tee --help,touch --help,truncate --help,wc --help,wget --help,xargs --help,xz --long-help,zstd --help
pip install --help,git add -h,git am -h,git apply -h,git archive -h,git blame -h,git checkout -h,git clone -h
git commit -h,git config list -h,git format-patch -h,git grep -h,git init -h,git ls-files -h,git merge -h,git reset -h
git restore -h,git rm -h,git tag -h`

// TestOptionsThatNameFiles holds the entries of the installed programs against their own
// help: each option that takes a file must be judged, and as a change if the help says so.
func TestOptionsThatNameFiles(t *testing.T) {
	option := regexp.MustCompile(`(?m)^\s*(?:-\w(?: \S+)?, )?--(?:\[no-\])?([\w-]+)(?:\[?=| )` +
		`<?(?i:\w*(?:file|filename|dir|directory|path))\b[>\]]*(?:\s\s+(.*))?$`)
	writes := regexp.MustCompile(`(?i)^(write|output|save|log|dump|append|store) `)
	for command := range strings.FieldsFuncSeq(helpCommands, func(r rune) bool { return r == ',' || r == '\n' }) {
		t.Run(command, func(t *testing.T) {
			args := strings.Fields(command)
			if _, err := exec.LookPath(args[0]); err != nil {
				t.Skip(args[0], "is not installed")
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			cmd := exec.CommandContext(ctx, args[0], args[1:]...)
			cmd.Dir, cmd.Env = t.TempDir(), append(cmd.Environ(), "LC_ALL=C", "HOME="+t.TempDir())
			help, _ := cmd.CombinedOutput() // some exit with a failure after their help
			start := args[:slices.IndexFunc(args, func(arg string) bool { return arg[0] == '-' })]
			for _, m := range option.FindAllStringSubmatch(string(help), -1) {
				judged, changed := judges(slices.Concat(start, []string{"--" + m[1] + "=d/f.x", "a"}), "d/f.x")
				missesChange := writes.MatchString(m[2]) && !changed
				if !judged || missesChange {
					t.Errorf("the entry misses %s", strings.Join(strings.Fields(m[0]), " "))
				}
			}
		})
	}
}

// judges reports whether a command line makes any use of a path, and whether that may change it.
func judges(args []string, path string) (judged, changed bool) {
	for _, use := range Parse(args).Uses {
		if use.Text == path || use.Kind == Taints {
			judged, changed = true, changed || use.changes()
		}
	}
	return judged, changed
}
