//go:build linux

// Package peer tells who is at the other end of a loopback connection.
package peer

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Columns of /proc/net/tcp.
const (
	columnLocal  = 1
	columnRemote = 2
	columnUID    = 7
	columnInode  = 9
)

// IsOwnUser finds the other end of a loopback connection in the kernel's tables and checks its owner.
func IsOwnUser(conn net.Conn) bool {
	ours, theirs := conn.LocalAddr().(*net.TCPAddr), conn.RemoteAddr().(*net.TCPAddr)
	// A table is read in pieces, and can skip a row while other sockets come and go.
	for range 3 {
		row := findSocket("/proc/net/tcp", endpoint(theirs.IP.To4(), theirs.Port), endpoint(ours.IP.To4(), ours.Port))
		if row == nil { // an IPv6 socket can reach an IPv4 address too
			row = findSocket("/proc/net/tcp6",
				endpoint(theirs.IP.To16(), theirs.Port), endpoint(ours.IP.To16(), ours.Port))
		}
		if row != nil {
			// A socket that was closed has no inode, and is listed as root's whoever owned it.
			return row[columnInode] != "0" && row[columnUID] == strconv.Itoa(os.Geteuid())
		}
	}
	return false
}

// OwnUserOnly hangs up on everybody else.
func OwnUserOnly(listener net.Listener) net.Listener { return ownUserListener{listener} }

type ownUserListener struct{ net.Listener }

func (l ownUserListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil || IsOwnUser(conn) {
			return conn, err
		}
		_ = conn.Close()
	}
}

// findSocket stops at its row, as the kernel takes milliseconds to walk a whole table.
func findSocket(table, local, remote string) []string {
	file, err := os.Open(table)
	if err != nil {
		return nil
	}
	defer file.Close()
	for rows := bufio.NewScanner(file); rows.Scan(); {
		row := strings.Fields(rows.Text())
		if len(row) > columnInode && row[columnLocal] == local && row[columnRemote] == remote {
			return row
		}
	}
	return nil
}

// endpoint spells an address as the tables do.
func endpoint(ip net.IP, port int) string {
	var words strings.Builder
	for word := range slices.Chunk(ip, 4) {
		fmt.Fprintf(&words, "%08X", binary.NativeEndian.Uint32(word))
	}
	return fmt.Sprintf("%s:%04X", &words, port)
}
