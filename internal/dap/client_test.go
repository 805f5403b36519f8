package dap

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-dap"
)

func TestNothingUnadvertisedIsSent(t *testing.T) {
	var sent strings.Builder
	c := NewClient(strings.NewReader(""), &sent, Handlers{})
	for _, err := range []error{
		c.Disassemble("0x1", 1).Err(t.Context()),
		c.SetInstructionBreakpoints(nil, "").Err(t.Context()),
		c.SetExceptionBreakpoints(nil).Err(t.Context()),
		c.SetVariable(1, "a", "b").Err(t.Context()),
		c.ConfigurationDone().Err(t.Context()),
	} {
		if err == nil || !strings.Contains(err.Error(), "does not offer") {
			t.Errorf("got %v", err)
		}
	}
	if sent.Len() > 0 {
		t.Errorf("sent %s", &sent)
	}
}

// The adapter answers out of order, sends an event of its own, and then dies with a request open.
func TestRepliesFindTheirRequests(t *testing.T) {
	in, adapter := io.Pipe()
	var sent strings.Builder
	c := NewClient(in, &sent, Handlers{})
	first, second, third := c.Evaluate(1, "a", false), c.Evaluate(1, "b", false), c.Threads()
	for _, message := range []string{
		`{"type":"response","request_seq":2,"success":false,"message":"short","body":{"error":{"format":"b is unknown"}}}`,
		`{"type":"event","event":"ownExtension"}`,
		`{"type":"response","request_seq":1,"success":true,"body":{"result":"7"}}`,
	} {
		if err := dap.WriteBaseMessage(adapter, []byte(message)); err != nil {
			t.Fatal(err)
		}
	}
	adapter.Close()
	<-c.Done()

	if body, err := first.Wait(t.Context()); err != nil || body.Result != "7" {
		t.Errorf("first: %+v, %v", body, err)
	}
	if failure, ok := errors.AsType[*Failure](second.Err(t.Context())); !ok || failure.Message != "b is unknown" {
		t.Errorf("second: %v", failure)
	}
	if err := third.Err(t.Context()); !errors.Is(err, ErrClosed) {
		t.Errorf("third: %v", err)
	}
	if request, err := dap.ReadProtocolMessage(bufio.NewReader(strings.NewReader(sent.String()))); err != nil || request.GetSeq() != 1 {
		t.Errorf("the first request is %+v, %v", request, err)
	}
}
