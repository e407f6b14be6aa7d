//go:build linux

package lab

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"testing"
)

// MCP is a bare client of `deckhand mcp`, which can also send what a proper one would not.
type MCP struct {
	Process *os.Process
	Stdin   io.WriteCloser
	Wait    func() error

	tb      testing.TB
	answers *bufio.Reader
	id      int
	meta    json.RawMessage // for each request, where there is no session
}

// Message is one from the server.
type Message struct {
	ID     any
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *struct{ Code int }
	Size   int `json:"-"`
}

// Answer is a tool's result.
type Answer struct {
	Text    string
	Images  [][]byte
	IsError bool
	Size    int // of its whole message
}

// StartMCP returns once the server has answered initialize.
func (c *Computer) StartMCP(flags ...string) *MCP {
	c.tb.Helper()
	return c.StartMCPSession("2025-06-18", flags...)
}

// StartMCPSession is StartMCP for a revision of the protocol.
func (c *Computer) StartMCPSession(revision string, flags ...string) *MCP {
	c.tb.Helper()
	m := c.startMCP(flags)
	hello := fmt.Sprintf(`{"protocolVersion":%q,"capabilities":{},"clientInfo":{"name":"lab","version":"1"}}`, revision)
	m.Await(m.Ask("initialize", json.RawMessage(hello)))
	fmt.Fprintln(m.Stdin, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return m
}

// StartStatelessMCP speaks revision 2026-07-28, which has no session.
func (c *Computer) StartStatelessMCP(flags ...string) *MCP {
	c.tb.Helper()
	m := c.startMCP(flags)
	m.meta = json.RawMessage(`{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`)
	return m
}

func (c *Computer) startMCP(flags []string) *MCP {
	c.tb.Helper()
	command := c.Command(c.tb.Context(), append([]string{"mcp"}, flags...)...)
	stdin, err := command.StdinPipe()
	Must(c.tb, err)
	stdout, err := command.StdoutPipe()
	Must(c.tb, err)
	Must(c.tb, command.Start())
	c.tb.Cleanup(func() { _ = command.Wait() })
	return &MCP{Process: command.Process, Stdin: stdin, Wait: command.Wait, tb: c.tb, answers: bufio.NewReaderSize(stdout, 1<<20)}
}

// Ask sends a request, and returns its id.
func (m *MCP) Ask(method string, params any) int {
	m.id++
	Must(m.tb, json.NewEncoder(m.Stdin).Encode(map[string]any{"jsonrpc": "2.0", "id": m.id, "method": method, "params": params}))
	return m.id
}

// Line reads what the server writes next, as it is.
func (m *MCP) Line() []byte {
	m.tb.Helper()
	line, err := m.answers.ReadBytes('\n')
	Must(m.tb, err)
	return line
}

// Next reads a message.
func (m *MCP) Next() (message Message) {
	m.tb.Helper()
	line := m.Line()
	Must(m.tb, json.Unmarshal(line, &message))
	message.Size = len(line)
	return message
}

// Await passes over messages until the answer to a request.
func (m *MCP) Await(id int) Message {
	m.tb.Helper()
	for {
		if message := m.Next(); message.ID == float64(id) {
			return message
		}
	}
}

// Begin starts a tool with arguments in JSON.
func (m *MCP) Begin(tool, arguments string) int {
	params := map[string]any{"name": tool, "arguments": json.RawMessage(arguments)}
	if m.meta != nil {
		params["_meta"] = m.meta
	}
	return m.Ask("tools/call", params)
}

// Call runs a tool.
func (m *MCP) Call(tool, arguments string) Answer {
	m.tb.Helper()
	message := m.Await(m.Begin(tool, arguments))
	var result struct {
		IsError bool
		Content []struct {
			Text string
			Data []byte
		}
	}
	if json.Unmarshal(message.Result, &result) != nil {
		m.tb.Fatalf("%s gave %+v", tool, message.Error)
	}
	answer := Answer{IsError: result.IsError, Size: message.Size}
	for _, part := range result.Content {
		if answer.Text += part.Text + "\n"; part.Data != nil {
			answer.Images = append(answer.Images, part.Data)
		}
	}
	return answer
}

// Must runs a tool that must succeed.
func (m *MCP) Must(tool, arguments string) Answer {
	m.tb.Helper()
	answer := m.Call(tool, arguments)
	if answer.IsError {
		m.tb.Fatalf("%s %s: %s", tool, arguments, answer.Text)
	}
	return answer
}
