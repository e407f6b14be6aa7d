//go:build linux

package gamescope

import (
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/res"
	"github.com/jezek/xgb/xproto"

	"deckhand/internal/proc"
)

// properties reads and writes window properties of 32-bit words, by name.
type properties struct {
	conn  *xgb.Conn
	atoms map[string]xproto.Atom
}

func (p properties) atom(name string) xproto.Atom {
	if _, known := p.atoms[name]; !known {
		if reply, err := xproto.InternAtom(p.conn, false, uint16(len(name)), name).Reply(); err == nil {
			p.atoms[name] = reply.Atom
		}
	}
	return p.atoms[name]
}

func (p properties) set(id xproto.Window, name string, kind xproto.Atom, words ...uint32) {
	data, _ := binary.Append(nil, binary.LittleEndian, words)
	xproto.ChangeProperty(p.conn, xproto.PropModeReplace, id, p.atom(name), kind, 32, uint32(len(words)), data)
}

func (p properties) get(id xproto.Window, name string) []uint32 {
	reply, err := xproto.GetProperty(p.conn, false, id, p.atom(name), xproto.GetPropertyTypeAny, 0, 64).Reply()
	if err != nil || reply.Format != 32 {
		return nil
	}
	return toWords(reply.Value)
}

// textWords packs text and its NUL into words, as gamescope does with display names.
func textWords(text string) []uint32 { return toWords([]byte(text + "\x00\x00\x00\x00")) }

func toWords(data []byte) []uint32 {
	words := make([]uint32, len(data)/4)
	_, _ = binary.Decode(data, binary.LittleEndian, words)
	return words
}

// owner asks the server for a window's process. The app id is its STEAM_GAME property, or that of the reaper above it.
func (p properties) owner(id xproto.Window) (pid, appID uint32) {
	query := []res.ClientIdSpec{{Client: uint32(id), Mask: res.ClientIdMaskLocalClientPID}}
	reply, err := res.QueryClientIds(p.conn, 1, query).Reply()
	if err == nil && len(reply.Ids) > 0 && len(reply.Ids[0].Value) > 0 {
		pid = reply.Ids[0].Value[0]
	}
	if declared := p.get(id, "STEAM_GAME"); len(declared) > 0 {
		return pid, declared[0]
	}
	for ancestor := range proc.Lineage(int(pid)) {
		argv, _ := proc.Of(ancestor.PID).CmdLine()
		if len(argv) > 2 && argv[0] == "reaper" && argv[1] == "SteamLaunch" {
			launched, _ := strconv.ParseUint(strings.TrimPrefix(argv[2], "AppId="), 10, 32)
			return pid, uint32(launched)
		}
	}
	return pid, 0
}
