package approve

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"path/filepath"

	"github.com/leitplanke/planke/internal/session"
)

// Open reports whether a console is open. If none is, that takes one system call.
func Open(stateDir string) bool {
	conn, err := dial(stateDir)
	return err == nil && conn.Close() == nil
}

func dial(stateDir string) (net.Conn, error) {
	if _, err := os.Lstat(filepath.Join(Folder(stateDir), socket)); err != nil {
		return nil, err
	}
	return withSocket(stateDir, func(path string) (net.Conn, error) { return net.Dial("unix", path) })
}

// Console puts ask to the console and waits for the answer. The error is
// ErrNobody, or ctx's if that ends first; the console shows ctx's deadline.
//
// Whenever something happens that may settle the ask, such as a grant or auto
// mode, Console calls settled with the new grants, which may not be stored yet.
// If settled reports true, the answer is Once. It may be nil.
func Console(ctx context.Context, stateDir string, ask Ask, settled func([]session.Grant) bool) (Answer, error) {
	conn, err := dial(stateDir)
	if err != nil {
		return Answer{}, ErrNobody
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	deadline, _ := ctx.Deadline()
	err = json.NewEncoder(conn).Encode(newRequest(&ask, deadline))
	for dec := json.NewDecoder(conn); err == nil; {
		var resp response
		switch err = dec.Decode(&resp); {
		case err != nil:
		case resp.Answer != nil:
			return *resp.Answer, nil
		case settled != nil && settled(resp.Grants):
			return Answer{Reply: Once}, nil
		}
	}
	if ctx.Err() != nil {
		return Answer{}, ctx.Err()
	}
	return Answer{}, ErrNobody
}
