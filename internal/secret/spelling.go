package secret

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"html"
	"slices"
	"strings"
)

// spellings returns the forms in which programs commonly print a value. Letter
// case does not matter, and those too short to be looked for are left out.
func spellings(value string) []string {
	all := []string{value}
	for skip := range min(3, len(value)) { // where in a group of three bytes it may start
		encoded := base64.RawStdEncoding.EncodeToString([]byte(value[skip:]))
		if (len(value)-skip)%3 != 0 {
			encoded = encoded[:len(encoded)-1] // which depends on what follows the value
		}
		all = append(all, encoded, strings.ReplaceAll(strings.ReplaceAll(encoded, "+", "-"), "/", "_"))
	}
	const longestDumped = 60 // shorter than a line of a private key
	if len(value) <= longestDumped {
		all = append(all, hex.EncodeToString([]byte(value)), fmt.Sprintf("% x", value))
	}
	if span(value, isNameByte) < len(value) {
		all = append(all,
			escape(value, "~", "%%%02X"),      // in a URL
			escape(value, "~/", "%%%02X"),     // as Python does it
			escape(value, "~!'()*", "%%%02X"), // as JavaScript does it
			escape(value, "+,/:=@%", `\%c`),   // in a shell
			strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value),
			strings.NewReplacer(`\`, `\\`, `"`, `\"`, "/", `\/`).Replace(value), // in PHP's JSON
			html.EscapeString(value),
		)
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(s string) bool { return len(s) < window })
}

// escape writes each byte in a format, but for those of names and those in keep.
func escape(value, keep, format string) string {
	var b []byte
	for _, c := range []byte(value) {
		if isNameByte(c) || strings.IndexByte(keep, c) >= 0 {
			b = append(b, c)
		} else {
			b = fmt.Appendf(b, format, c)
		}
	}
	return string(b)
}

// spread returns the weights of a value for a spelling of n bytes. A longer
// spelling says less with each byte.
func spread(weights []uint8, n int) []uint8 {
	spread := make([]uint8, n)
	for i := range spread {
		spread[i] = uint8(int(weights[i*len(weights)/n]) * min(len(weights), n) / n)
	}
	return spread
}

// boilerplate returns what all private keys of one kind have in common, and share
// with public keys and certificates.
func boilerplate() []string {
	all := []string{
		"b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtzc2gtZW",
		"b3BlbnNzaC1rZXktdjEAAAAACmFlczI1Ni1jdHIAAAAGYmNyeXB0AAAAGAAAAB",
	}
	for _, header := range []string{
		"\x00\x00\x00\x0bssh-ed25519\x00\x00\x00\x20",
		"\x00\x00\x00\x07ssh-rsa\x00\x00\x00\x03\x01\x00\x01\x00\x00\x01",
		"\x02\x01\x00\x30\x0d\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x01\x01\x05\x00\x04\x82",
		"\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07",
	} {
		for skip := range 3 {
			all = append(all, base64.RawStdEncoding.EncodeToString([]byte(header[skip:])))
		}
	}
	return all
}
