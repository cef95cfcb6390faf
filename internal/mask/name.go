package mask

import (
	"slices"
	"strings"
	"unicode"
)

// Words splits the name of a variable, option or field into words in lower case:
// "api", "key" for API_KEY, --api-key and apiKey.
func Words(name string) (words []string) {
	for field := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		start := 0
		for i := 1; i < len(field); i++ {
			if isLower(field[i-1]) && isUpper(field[i]) {
				words, start = append(words, strings.ToLower(field[start:i])), i
			}
		}
		words = append(words, strings.ToLower(field[start:]))
	}
	return words
}

// A Hint is what a name says about its value.
type Hint int

// The hints, weakest first.
const (
	NoHint   Hint = iota
	Harmless      // it tells of something else: TOKEN_URL, CLIENT_ID
	Perhaps       // it may be a secret or a plain word: CACHE_KEY, TOKEN_ISSUER
	Secret        // DB_PASSWORD, API_KEY
)

// HintOf returns what the name of a variable, option or field says about its value.
func HintOf(name string) Hint {
	words := Words(name)
	for len(words) > 1 && qualifies(words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	if len(words) == 0 {
		return NoHint
	}
	if describes(words[len(words)-1]) {
		return Harmless
	}
	hint := NoHint
	for i, word := range words {
		joined := i > 0 && word == "key" && secretWord(words[i-1]+word)
		switch secret := joined || secretWord(word); {
		case secret && i == len(words)-1:
			return Secret
		case secret, hasSuffix(word, "key", "keys", "auth", "authorization", "cookie", "bearer", "otp", "jwt", "pwd"),
			slices.Contains([]string{"pat", "sig", "signature", "private", "license", "nonce", "seed"}, word):
			hint = Perhaps
		}
	}
	return hint
}

func secretWord(word string) bool {
	switch word {
	case "pass", "pw", "pwd", "psk", "pin", "salt", "pepper", "mnemonic", "passwort", "kennwort":
		return true
	}
	return hasSuffix(word, "secret", "secrets", "password", "passwd", "passphrase", "passcode", "token", "credential",
		"credentials", "dbpass", "smtppass", "sshpass", "apikey", "appkey", "accesskey", "secretkey", "privatekey",
		"encryptionkey", "signingkey", "masterkey", "licensekey", "authkey")
}

// qualifies reports whether a word at the end of a name only says which of several
// values it holds, as in DB_PASSWORD_STAGING.
func qualifies(word string) bool {
	switch word {
	case "prod", "production", "live", "stage", "staging", "dev", "development", "test", "local", "old", "new", "previous",
		"admin", "root", "base", "value", "string", "hash":
		return true
	}
	return false
}

// describes reports whether a name that ends in word is about a thing, such as
// its place or its size, and does not hold it.
func describes(word string) bool {
	switch word {
	case "id", "ids", "uuid", "name", "user", "username", "email", "host", "hostname", "domain", "port", "region",
		"bucket", "file", "filename", "path", "dir", "directory", "folder", "sock", "socket", "url", "uri", "endpoint",
		"type", "mode", "method", "driver", "provider", "broker", "guard", "table", "header", "field", "prefix", "label",
		"length", "size", "limit", "ttl", "timeout", "lifetime", "expiry", "expiration", "expire", "expires", "in",
		"enabled", "required", "algorithm", "version", "commit", "sha", "revision", "ref", "branch", "tag", "release",
		"integrity", "checksum", "digest", "fingerprint", "stdin", "command", "helper", "arn", "price", "product", "plan":
		return true
	}
	return false
}

func hasSuffix(word string, ends ...string) bool {
	return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(word, end) })
}

// IsToken reports whether a word looks like the key of a well-known service.
func IsToken(word string) bool {
	if len(word) < 16 {
		return false
	}
	for _, prefix := range [...]string{
		"sk-", "sk_live_", "sk_test_", "rk_live_", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-",
		"xoxb-", "xoxp-", "xapp-", "AKIA", "ASIA", "AIza", "ya29.", "npm_", "pypi-", "hf_", "shpat_", "SG.", "eyJ",
	} {
		if rest, ok := strings.CutPrefix(word, prefix); ok {
			return strings.ContainsFunc(rest, func(r rune) bool { return unicode.IsDigit(r) || unicode.IsUpper(r) })
		}
	}
	return false
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNameByte(c byte) bool {
	return isLower(c) || isUpper(c) || isDigit(c) || c == '_' || c == '-' || c == '.'
}
