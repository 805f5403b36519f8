// Package clr reads profiles from the .NET runtime: it speaks to a process's diagnostic port, and
// decodes the nettrace stream and portable PDB files, for which the SDK has no reader.
package clr

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode/utf16"
)

// Endpoint gives the diagnostic port of the process with this environment, or "" if it has none.
func Endpoint(pid int, env []string) string {
	if runtime.GOOS == "windows" {
		name := fmt.Sprint("dotnet-diagnostic-", pid)
		if pipes, _ := os.ReadDir(`\\.\pipe\`); slices.ContainsFunc(pipes, func(e os.DirEntry) bool { return e.Name() == name }) {
			return `\\.\pipe\` + name
		}
		return ""
	}
	dir := "/tmp"
	for _, entry := range env {
		if own, ok := strings.CutPrefix(entry, "TMPDIR="); ok && own != "" {
			dir = own
		}
	}
	// A killed process leaves its socket, and its id is used again.
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), fmt.Sprintf("dotnet-diagnostic-%d-", pid)) {
			if conn, err := dial(filepath.Join(dir, entry.Name())); err == nil {
				conn.Close()
				return filepath.Join(dir, entry.Name())
			}
		}
	}
	return ""
}

func dial(endpoint string) (io.ReadWriteCloser, error) {
	if runtime.GOOS == "windows" {
		return os.OpenFile(endpoint, os.O_RDWR, 0)
	}
	return net.Dial("unix", endpoint)
}

// The commands, each as its set and its id.
var (
	stopTracing    = [2]byte{2, 1}
	collectTracing = [2]byte{2, 2}
	resumeRuntime  = [2]byte{4, 1}
	setVariable    = [2]byte{4, 3}
)

var le = binary.LittleEndian

// send gives a command on a connection of its own, which ends with the context, and reads the reply.
func send(ctx context.Context, endpoint string, command [2]byte, payload []byte) (io.ReadCloser, []byte, error) {
	const magic, headerSize = "DOTNET_IPC_V1\x00", 20
	conn, err := dial(endpoint)
	if err != nil {
		return nil, nil, err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	header := append(le.AppendUint16([]byte(magic), uint16(headerSize+len(payload))), command[0], command[1], 0, 0)
	if _, err = conn.Write(slices.Concat(header, payload)); err == nil {
		_, err = io.ReadFull(conn, header)
	}
	reply := make([]byte, max(int(le.Uint16(header[len(magic):]))-headerSize, 0))
	if err == nil {
		_, err = io.ReadFull(conn, reply)
	}
	if err == nil && header[len(magic)+3] != 0 {
		err = fmt.Errorf("the .NET runtime refused, with code %#x", (&cursor{data: reply}).uint32())
	}
	if err != nil {
		conn.Close()
		return nil, nil, err
	}
	return conn, reply, nil
}

func tell(ctx context.Context, endpoint string, command [2]byte, payload []byte) error {
	conn, _, err := send(ctx, endpoint, command, payload)
	if err == nil {
		conn.Close()
	}
	return err
}

func appendString(to []byte, s string) []byte {
	if s == "" {
		return le.AppendUint32(to, 0)
	}
	units := utf16.Encode([]rune(s + "\x00"))
	to = le.AppendUint32(to, uint32(len(units)))
	for _, unit := range units {
		to = le.AppendUint16(to, unit)
	}
	return to
}

// Session is a trace that is being sent. Its stream ends, after the names of all methods, once it is
// stopped or the process exits.
type Session struct {
	io.ReadCloser
	endpoint string
	id       []byte
}

// Trace starts to sample stacks, or with memory, allocations and what survives each collection.
func Trace(ctx context.Context, endpoint string, memory bool) (*Session, error) {
	const bufferMB, nettrace, verbose, collector, survival = 256, 1, 5, 0x1, 0x400000
	provider, keywords := sampleProvider, uint64(0)
	if memory {
		provider, keywords = runtimeProvider, collector|survival
	}
	payload := le.AppendUint32(le.AppendUint32(le.AppendUint32(nil, bufferMB), nettrace), 1)
	payload = appendString(appendString(le.AppendUint32(le.AppendUint64(payload, keywords), verbose), provider), "")
	stream, id, err := send(ctx, endpoint, collectTracing, payload)
	return &Session{stream, endpoint, id}, err
}

// Stop returns once the rest of the stream has been read.
func (s *Session) Stop(ctx context.Context) error { return tell(ctx, s.endpoint, stopTracing, s.id) }

// Suspend is the variable that makes a runtime wait, before it runs any code, for Resume.
const Suspend = "DOTNET_DefaultDiagnosticPortSuspend"

// Resume lets a suspended runtime start, without passing the suspension on to its children.
func Resume(ctx context.Context, endpoint string) error {
	if err := tell(ctx, endpoint, setVariable, appendString(appendString(nil, Suspend), "0")); err != nil {
		return err
	}
	return tell(ctx, endpoint, resumeRuntime, nil)
}
