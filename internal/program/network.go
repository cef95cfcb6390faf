package program

import (
	"cmp"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

// curl puts the file of -o in its folder, adds those of -O, and finds the method.
func (p *parser) curl() {
	folder := p.given("--output-dir")
	for i, use := range p.Uses {
		if folder != nil && use.Kind == Edits && use.Text == p.value("-o", "") {
			p.Uses[i].Text = folder.Value + "/" + use.Text
		}
	}
	if p.has("-O") {
		p.savesByName(folder)
	}
	p.curlDetours()
	p.curlMethod()
}

// curlDetours adds the machines that curl connects to in place of a URL's host. They are the
// third part of --resolve HOST:PORT:ADDRESSES and of --connect-to HOST:PORT:HOST:PORT.
func (p *parser) curlDetours() {
	for _, w := range p.Words {
		parts := strings.SplitN(w.Value, ":", 3)
		if isDetour := w.Is("--resolve") || w.Is("--connect-to"); !isDetour || len(parts) < 3 {
			continue
		}
		for address := range strings.SplitSeq(parts[2], ",") {
			if address != "" && address[0] != ':' {
				p.add(Use{Kind: Fetches, Text: strings.TrimSuffix(address, ":")})
			}
		}
	}
}

func (p *parser) wget() {
	if p.hasAny("-O", "--spider") {
		return
	}
	if p.savesByName(p.given("-P")); p.has("-i") {
		p.path(roleEdit, p.value("-P", "."))
	}
}

// savesByName adds the files that are named after their URLs, in the folder of an option if it is given.
func (p *parser) savesByName(folder *Word) {
	for _, url := range p.operandTexts() {
		url, _, _ = strings.Cut(url, "?")
		_, name, _ := strings.Cut(strings.Replace(url, "://", "", 1), "/")
		name = cmp.Or(name[strings.LastIndexByte(name, '/')+1:], "index.html")
		if unknown.Leads(url) {
			name = unknown.Text
		}
		if folder != nil {
			name = folder.Value + "/" + name
		}
		p.add(Use{Kind: Edits, Text: name})
	}
}

// maxChoices is how many commas a URL may have and still be followed one by one.
const maxChoices = 16

// curlSets replaces each URL that has {a,b} in it with those that curl makes of it.
func (p *parser) curlSets() {
	if p.has("-g") {
		return
	}
	uses := p.Uses
	p.Uses = make([]Use, 0, len(uses))
	for _, use := range uses {
		before, after, found := strings.Cut(use.Text, "{")
		if use.Kind != Fetches || !found || strings.Contains(before, "?") {
			p.Uses = append(p.Uses, use)
			continue
		}
		urls := []string{before + unknown.Words}
		if strings.Count(use.Text, "{") <= maxAlternatives && strings.Count(after, ",") <= maxChoices {
			urls = alternatives(use.Text)
		} else if parts := strings.SplitAfterN(before, "/", 4); len(parts) == 4 && strings.Contains(after, "..") {
			urls[0] = strings.Join(parts[:3], "") + unknown.Words // only the host is sure
		}
		for _, use.Text = range urls {
			p.Uses = append(p.Uses, use)
		}
	}
}

// curlMethod lets a rule about -X POST hold where curl picks the method itself.
func (p *parser) curlMethod() {
	sends := p.hasAny("-d", "--data-binary", "--data-raw", "--data-urlencode", "--json", "-F", "--form-string")
	if p.has("-T") {
		p.imply("-X", "PUT")
	} else if sends && !p.has("-G") {
		p.imply("-X", "POST")
	}
}

// apiMethod does the same for gh api. A GraphQL query is sent by POST, but only reads.
func (p *parser) apiMethod() {
	if method := p.given("-X"); method != nil {
		method.Value = strings.ToUpper(method.Value)
	}
	mutates := slices.ContainsFunc(p.Args, func(arg string) bool { return strings.Contains(arg, "mutation") })
	isQuery := slices.Contains(p.operandTexts(), "graphql") && !mutates
	if p.hasAny("-f", "-F", "--input") && !isQuery {
		p.imply("-X", "POST")
	}
	if p.value("-X", "") == "DELETE" {
		p.Traits |= Irreversible
	}
}

// httpie takes an optional method, a URL, in which :3000 is short for localhost, and items.
func (p *parser) httpie() {
	const methods = "GET POST PUT PATCH DELETE HEAD OPTIONS"
	if len(p.operands) > 1 && among(methods, strings.ToUpper(p.Words[p.operands[0]].Text)) {
		method := &p.Words[p.operands[0]]
		method.Names, p.operands = []string{strings.ToUpper(method.Text), strings.ToLower(method.Text)}, p.operands[1:]
	}
	if len(p.operands) == 0 {
		return
	}
	url := p.Words[p.operands[0]].Text
	if strings.HasPrefix(url, ":") {
		url = "localhost" + strings.Replace(url, ":/", "/", 1)
	}
	if !strings.Contains(url, "://") && !unknown.Leads(url) {
		url = p.Names[0] + "://" + url
	}
	p.use(roleURL, url)
	p.operands = p.operands[1:]
}

// sshOption reads the value of -o, which may be a command for this host or the other.
func (p *parser) sshOption(arg string) {
	arg = strings.TrimSpace(arg)
	end := strings.IndexAny(arg+"=", "= \t")
	value := strings.TrimLeft(arg[end:], "= \t")
	switch key := strings.ToLower(arg[:end]); {
	case value == "none":
	case key == "proxycommand", key == "localcommand", key == "knownhostscommand":
		p.use(roleDoor, value)
	case key == "remotecommand":
		p.use(roleShell, value)
	case key == "pkcs11provider", key == "securitykeyprovider":
		p.taint(arg[:end])
	}
}

// remoteShell reads the value of rsync -e. Only ssh with plain options is no side door.
func (p *parser) remoteShell(arg string) {
	words := strings.Fields(arg)
	plainSSH := len(words) > 0 && words[0] == "ssh" && !strings.ContainsAny(arg, `'"\`)
	if !plainSSH || slices.ContainsFunc(Parse(words).Words, mayHoldCommand) {
		p.use(roleDoor, arg)
		return
	}
	for _, use := range Parse(words).Uses {
		if use.Kind != Obeys {
			use.Door = use.Kind == Interprets
			p.add(use)
		}
	}
}

// mayHoldCommand reports whether a word of ssh is unknown, but for a port, a user or a key.
func mayHoldCommand(w Word) bool {
	if w.Is("-p") || w.Is("-l") || w.Is("-i") {
		return false
	}
	return unknown.In(w.Text + w.Value)
}

// filesAfter reads the file that any value, or any part after KEY=, may name
// after a mark: file:// for aws, and @ for az.
func (p *parser) filesAfter(marks ...string) {
	for _, arg := range p.Args[1:] {
		for _, mark := range marks {
			if before, file, ok := strings.Cut("="+arg, mark); ok && strings.HasSuffix(before, "=") {
				p.path(roleRead, file)
			}
		}
	}
}
