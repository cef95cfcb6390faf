package state

func installs() kind { return kind{"installs", 512, 1} }

// An Install is what uninstalling cannot tell from a host's file: which of the
// things that planke's entry leaves empty were there before it.
type Install struct {
	Folder  string   `json:"folder,omitempty"` // that was empty
	Splices []Splice `json:"splices,omitempty"`
}

// A Splice replaces the bytes From up to To by Text, in the content with this Sum.
type Splice struct {
	Sum  uint64 `json:"sum,string"`
	From int    `json:"from"`
	To   int    `json:"to"`
	Text []byte `json:"text"`
}

// Install returns what is kept for a host's file. It is empty on an error.
func (s *Store) Install(file string) (Install, error) { return load[Install](s, installs(), file) }

// SetInstall keeps in for a host's file or, if it is empty, nothing.
func (s *Store) SetInstall(file string, in Install) error {
	keep := in.Folder != "" || len(in.Splices) > 0
	if !keep && !exists(s.recordPath(installs(), file)) {
		return nil
	}
	return update(s, installs(), file, func(stored *Install) bool {
		*stored = in
		return keep
	})
}
