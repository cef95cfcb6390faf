package credential

import (
	"iter"
	"slices"
	"strings"
)

// A Login is a URL with a user's name in it. Its parts are as written.
type Login struct {
	User, Password string
	Hosts          string // with their ports; a database's URL may list several, with commas
}

// Logins returns the logins in a text. It takes them as people write them, with
// a /, # or @ in the password, which package url refuses or misreads.
func Logins(text string) iter.Seq[Login] {
	return func(yield func(Login) bool) {
		for {
			var found bool
			if _, text, found = strings.Cut(text, "://"); !found {
				return
			}
			url, _, _ := strings.Cut(text, "://")
			url = upTo(url, " \t\r\n\"'`")
			at := endOfUser(url)
			if at < 0 {
				continue
			}
			user, password, _ := strings.Cut(url[:at], ":")
			if !yield(Login{user, password, upTo(url[at+1:], "/?#;")}) {
				return
			}
		}
	}
}

// endOfUser returns the index of the @ before a URL's host, or -1.
func endOfUser(url string) int {
	authority := upTo(url, "/?#")
	at := strings.LastIndexByte(authority, '@')
	_, port, hasPort := strings.Cut(authority[at+1:], ":")
	// A colon that starts no port starts a password that goes on past the slash.
	if at < 0 && hasPort && strings.Trim(port, "0123456789") != "" && !strings.ContainsAny(authority, "[{") {
		return strings.LastIndexByte(url, '@')
	}
	return at
}

func upTo(s, stops string) string {
	if i := strings.IndexAny(s, stops); i >= 0 {
		return s[:i]
	}
	return s
}

// HostsWithPassword returns the hosts that dotenv files name in a URL with a
// password, in lower case and without ports. References to a file's other
// variables are followed. A line that is commented out counts too.
func HostsWithPassword(dotenvFiles []string) (hosts []string) {
	for _, path := range dotenvFiles {
		variables := ParseDotenv(ReadText(path))
		expand := Expander(variables)
		for _, v := range variables {
			for login := range Logins(v.Value) {
				if login.Password == "" {
					continue
				}
				for host := range strings.SplitSeq(expand(login.Hosts), ",") {
					hosts = append(hosts, withoutPort(strings.ToLower(host)))
				}
			}
		}
	}
	slices.Sort(hosts)
	return slices.DeleteFunc(slices.Compact(hosts), func(host string) bool { return host == "" })
}

func withoutPort(host string) string {
	if address, ok := strings.CutPrefix(host, "["); ok {
		return upTo(address, "]")
	}
	return upTo(host, ":")
}
