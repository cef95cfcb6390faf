package main

import (
	"strings"
	"testing"
)

func TestTheNoticeNamesLossesAndNoEdits(t *testing.T) {
	const (
		orders  = "sqlite3 data/shop.db 'create table orders(item); insert into orders values (1), (2), (3)'"
		longLog = "sqlite3 data/shop.db 'pragma journal_mode=wal' 'create table orders(item)' " +
			"'create index i on orders(item)' 'insert into orders select randomblob(value) from generate_series(1, 6000, 9)' " +
			"'.system kill -9 $PPID' || true"
		dirty = "seq 500 > list; git add list; git commit -qm list list; seq 900 950 >> list"
	)
	sql := func(statement string) string {
		return "sqlite3 data/shop.db 'pragma secure_delete=0; " + statement + "'"
	}
	for _, tt := range []struct {
		name, user string
		calls      []string
		notice     string // of the last call; the others have none
	}{
		{"its own edit again", "", []string{"echo Store > README.md", "echo Mall > README.md"}, ""},
		{"its own file again", "", []string{"echo a > new.js", "echo b > new.js"}, ""},
		{"its own output", "", []string{"echo a > data/1.js", "rm data/1.js; echo b > data/2.js"}, ""},
		{"a formatter", "", []string{`printf '\tcart;\n"unsaved";\n' > src/cart.js`}, ""},
		{"a small edit", "echo 'one two three' >> notes.md", []string{"echo 'call the customer one two' > notes.md"}, ""},
		{"a log", "echo old > dev.log", []string{"echo new > dev.log"}, ""},
		{"a merged branch", "git branch done", []string{"git branch -d done; git branch -m coupons c"}, ""},
		{"a popped stash", "", []string{"git stash -q", "git stash pop -q"}, ""},
		{"new rows", longLog, []string{sql("insert into orders select value from generate_series(1, 900); vacuum")}, ""},

		{"the user's words", "", []string{"echo more >> notes.md", "echo more > notes.md"}, "overwrote notes.md"},
		{"the user's change", dirty, []string{"seq 501 > list"}, "overwrote list"},
		{"a value", "echo A=1 B=2 > data/keys", []string{"echo A=1 B= > data/keys"}, "overwrote data/keys"},
		{"its own work", "", []string{"echo more >> README.md", "git checkout -q README.md"}, "overwrote README.md"},
		{"staged work", "", []string{"git reset -q --hard"}, "overwrote src/cart.js, src/price.js"},
		{"a moved upload", "", []string{"mv uploads data/media", "rm -r data/media"}, "removed data/media/photo.jpg"},
		{"a branch", "", []string{"git branch -qD coupons"}, "removed git branch coupons"},
		{"a stash", "", []string{"git stash clear; echo a > new.js"}, "removed git stash"},
		{"one row", longLog, []string{sql("delete from orders where rowid = 500")}, "overwrote data/shop.db"},
		{"a table", longLog, []string{sql("drop table orders")}, "overwrote data/shop.db"},
		{"every row", orders, []string{sql("update orders set item = 9")}, "overwrote data/shop.db"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			inBothWays(t, func(s *shop) {
				if strings.HasPrefix(tt.user, "sqlite3") {
					s.need("sqlite3")
				}
				s.user(tt.user)
				for i, call := range tt.calls {
					out := s.agent(call)
					if i == len(tt.calls)-1 && tt.notice != "" {
						s.contains(out, "planke: this call "+tt.notice+", which git cannot restore")
					} else if strings.Contains(out, "planke:") {
						s.Errorf("%s gave:\n%s", call, out)
					}
				}
			})
		})
	}
}
