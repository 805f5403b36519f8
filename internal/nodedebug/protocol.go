package nodedebug

import (
	"encoding/json"

	"github.com/vise-ide/vise/internal/cdp"
)

// These are the parts of CDP's Runtime and Debugger types that the adapter reads.

type location struct {
	Script string `json:"scriptId"`
	Line   int    `json:"lineNumber"`
	Column int    `json:"columnNumber"`
}

type remoteObject struct {
	Type           string          `json:"type"`
	Subtype        string          `json:"subtype"`
	Class          string          `json:"className"`
	Description    string          `json:"description"`
	Value          json.RawMessage `json:"value"`
	Unserializable string          `json:"unserializableValue"`
	ID             string          `json:"objectId"`
}

// argument is the object as a CallArgument.
func (o remoteObject) argument() cdp.Params {
	switch {
	case o.ID != "":
		return cdp.Params{"objectId": o.ID}
	case o.Unserializable != "":
		return cdp.Params{"unserializableValue": o.Unserializable}
	case o.Value != nil:
		return cdp.Params{"value": o.Value}
	}
	return cdp.Params{}
}

type evaluated struct {
	Result remoteObject `json:"result"`
	Thrown *struct {
		Exception remoteObject `json:"exception"`
	} `json:"exceptionDetails"`
}

type property struct {
	Name  string        `json:"name"`
	Value *remoteObject `json:"value"`
}

type callFrame struct {
	ID       string       `json:"callFrameId"`
	Name     string       `json:"functionName"`
	Function location     `json:"functionLocation"`
	Location location     `json:"location"`
	This     remoteObject `json:"this"`
	Scopes   []struct {
		Type   string       `json:"type"`
		Object remoteObject `json:"object"`
	} `json:"scopeChain"`
	Returned *remoteObject `json:"returnValue"`
}

type asyncStack struct {
	Frames []struct {
		location
		Name string `json:"functionName"`
	} `json:"callFrames"`
	Parent *asyncStack `json:"parent"`
}

type pause struct {
	Frames []callFrame `json:"callFrames"`
	Reason string      `json:"reason"`
	Hit    []string    `json:"hitBreakpoints"`
	Async  *asyncStack `json:"asyncStackTrace"`
	Data   struct {
		remoteObject      // what was thrown
		Uncaught     bool `json:"uncaught"`
	} `json:"data"`
}

func (p *pause) threw() bool { return p.Reason == "exception" || p.Reason == "promiseRejection" }

// quietly gives the parameters that evaluate the adapter's own code in a context, or in the main one.
func quietly(expression string, context int) cdp.Params {
	params := cdp.Params{
		"expression": expression, "silent": true, "disableBreaks": true, "returnByValue": true, "includeCommandLineAPI": true,
	}
	if context != 0 {
		params["contextId"] = context
	}
	return params
}

// literal gives a string as JavaScript writes it.
func literal(s string) string {
	raw, _ := json.Marshal(s) // a string always can
	return string(raw)
}
