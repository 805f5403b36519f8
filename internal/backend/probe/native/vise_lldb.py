"""Vise's probe inside LLDB: the command `vise REQUEST`."""

from __future__ import annotations

import functools
import os
import re
from typing import Any, Callable, Iterable, Iterator

import lldb  # pyright: ignore[reportMissingImports]  # only LLDB's own Python has it

import vise_native as native
from vise_native import Json
from vise_node import Frame, Local, Node, Shape, Unreadable


def check(error: lldb.SBError) -> None:
    if error.Fail():
        said = (error.GetCString() or "it cannot be read").strip()
        diagnosis = re.search(r"error: (?:<user expression \d+>:[\d:]+ )?(.*)", said)
        raise Unreadable(diagnosis[1] if diagnosis else said.splitlines()[0])


def last_name(path: str) -> str:
    """Gives "Some" for core::option::Option<i32>::Some<i32>."""
    while (plainer := re.sub(r"<[^<>]*>|:\d+$", "", path.replace("->", ""))) != path:
        path = plainer
    return path.rpartition("::")[2]


class LldbNode(Node):
    def __init__(self, value: lldb.SBValue) -> None:
        self.value = value.GetNonSyntheticValue() if value.IsValid() else value
        self.type = self.value.GetType().GetCanonicalType().GetUnqualifiedType()
        self.type_name, self.real_name = self.value.GetDisplayTypeName() or "", self.type.GetName() or ""
        if self.type.IsReferenceType() or self.type.IsPointerType() and self.type_name.startswith(("&", "alloc::boxed::Box<")):
            self.kind = "reference"
        elif self.type.IsPointerType():
            self.kind = "pointer"
        elif self.type.IsArrayType():
            self.kind = "array"
        elif self.type.GetTypeClass() in (lldb.eTypeClassStruct, lldb.eTypeClassClass, lldb.eTypeClassUnion):
            tagged = self.type.GetNumberOfFields() == 1 and self.type.GetFieldAtIndex(0).GetName() == "$variants$"
            self.kind = "variant" if tagged else "struct"
        else:
            self.kind = "byte" if self.real_name == "char" else "scalar"

    @functools.cached_property
    def address(self) -> int:
        return self.value.GetLoadAddress()

    def text(self) -> str:
        check(self.value.GetError())
        if self.real_name in ("unsigned char", "signed char"):
            return str(self.integer())
        if self.real_name == "char32_t":
            return repr(chr(self.integer()))
        shown = self.value.GetValue()
        if shown is None:
            raise Unreadable("it has no value")
        if self.real_name == "double":  # which LLDB shows with digits that it does not have
            return repr(float(shown)).removesuffix(".0")
        return f"{float(shown):.7g}" if self.real_name == "float" else shown

    def integer(self) -> int:
        error = lldb.SBError()
        signed = self.type.GetTypeFlags() & lldb.eTypeIsSigned
        number = self.value.GetValueAsSigned(error) if signed else self.value.GetValueAsUnsigned(error)
        check(error)
        return number

    def place(self) -> tuple[int, int]:
        if self.address == lldb.LLDB_INVALID_ADDRESS:
            raise Unreadable("it is not in memory")
        return self.address, self.type.GetByteSize()

    def again(self) -> Node:
        return LldbNode(self.value.GetTarget().CreateValueFromAddress("now", lldb.SBAddress(self.address, self.value.GetTarget()), self.value.GetType()))

    def fields(self) -> list[tuple[str, Node]]:
        if self.kind == "variant":
            return [self.variant()]
        found: list[tuple[str, Node]] = []
        bases = {self.type.GetDirectBaseClassAtIndex(i).GetName() for i in range(self.type.GetNumberOfDirectBaseClasses())}
        for i in range(self.value.GetNumChildren()):
            child = self.value.GetChildAtIndex(i)
            name, part = child.GetName(), LldbNode(child)
            found += part.fields() if (name in bases or not name) and part.kind == "struct" else [(name, part)]
        return found

    def variant(self) -> tuple[str, Node]:
        """LLDB makes a Rust enum a union, with the tag in the name of each member but the default one."""
        members = {member.GetName(): member for member in self.value.GetChildAtIndex(0).children}
        tags = (member.GetChildMemberWithName("$discr$") for member in members.values())
        tag = next((tag.GetValueAsUnsigned() for tag in tags if tag.IsValid()), 0)
        for name in (f"$variant${tag}", f"$variant${tag & 0xFFFFFFFF}", "$variant$", *members):  # some versions keep 32 bits
            if name in members:
                held = LldbNode(members[name].GetChildMemberWithName("value"))
                return last_name(held.real_name), held
        raise Unreadable("it has no variants")

    def item(self, index: int) -> Node:
        if self.kind == "array":
            return LldbNode(self.value.GetChildAtIndex(index))
        if index == 0:
            target = self.value.GetDynamicValue(lldb.eDynamicDontRunTarget)
            target = (target if target.IsValid() else self.value).Dereference()
        else:
            pointee = self.type.GetPointeeType()
            target = self.value.CreateValueFromAddress("item", self.integer() + index * pointee.GetByteSize(), pointee)
        if not target.IsValid() or not target.GetType().IsValid():
            raise Unreadable("it points to no known type")
        return LldbNode(target)

    def count(self) -> int:
        return self.value.GetNumChildren()

    def argument_at(self, index: int, address: int) -> Node:
        argument, target = self.type.GetTemplateArgumentType(index), self.value.GetTarget()
        if not argument.IsValid():
            raise Unreadable("its type has no arguments")
        data = lldb.SBData.CreateDataFromUInt64Array(target.GetByteOrder(), target.GetAddressByteSize(), [address])
        return LldbNode(self.value.CreateValueFromData("items", data, argument.GetPointerType()))

    def memory(self, address: int, size: int) -> bytes:
        return read_memory(self.value.GetProcess(), address, size)

    def pretty(self, key: Callable[[Node], str]) -> Shape | None:
        if native.is_rust_library(self.real_name):
            load_rust_printers()
        made = self.value.GetSyntheticValue()
        if not made.IsValid() or not made.IsSynthetic():
            summary = self.value.GetSummary()
            return Shape(text=summary) if summary and summary.startswith(('"', 'L"')) else None
        if made.GetNumChildren(1) and not (made.GetChildAtIndex(0).GetName() or "").startswith("["):
            summary = made.GetSummary() or ""
            fields: list[tuple[str, Node]] = [(made.GetChildAtIndex(i).GetName(), LldbNode(made.GetChildAtIndex(i))) for i in range(made.GetNumChildren(256))]
            return Shape(text=summary) if summary.startswith('"') else Shape(brackets=("{", "}"), parts=lambda start: iter(fields[start:]))
        length, keyed = made.GetNumChildren(), bool(re.match(r"std::(\w+::)?(unordered_)?(multi)?map<", self.real_name))

        def parts(start: int) -> Iterator[tuple[str, Node]]:
            for i in range(start, length):
                part = LldbNode(made.GetChildAtIndex(i))
                yield (f"[{key(part.field('first'))}]", part.field("second")) if keyed else (f"[{i}]", part)

        return Shape(brackets=("{", "}") if keyed else ("[", "]"), length=length, parts=parts, keyed=keyed)


def read_memory(process: lldb.SBProcess, address: int, size: int) -> bytes:
    error = lldb.SBError()
    data = process.ReadMemory(address, size, error)
    check(error)
    return data


class LldbFrame(Frame):
    def __init__(self, frame: lldb.SBFrame) -> None:
        self.frame, self.target = frame, frame.GetThread().GetProcess().GetTarget()
        self.line, self.is_rust = frame.GetLineEntry().GetLine(), frame.GuessLanguage() == lldb.eLanguageTypeRust

    def variables(self) -> Iterable[Local]:
        entered: set[str] = set()
        block = self.frame.GetBlock()
        while block.IsValid() and block.GetParent().IsValid() and not block.IsInlined():
            start = block.GetRangeStartAddress(0)
            if start.GetLineEntry().GetLine() == self.line and start.GetLoadAddress(self.target) < self.frame.GetPC():
                entered.update(value.GetName() for value in block.GetVariables(self.target, False, True, False))
            block = block.GetParent()
        for value in self.frame.GetVariables(True, True, False, True):
            declared, is_argument = value.GetDeclaration(), value.GetValueType() == lldb.eValueTypeVariableArgument
            name, line = value.GetName() or "", 0 if is_argument else declared.GetLine()
            yield Local(name, LldbNode(value), declared.GetFileSpec().fullpath or "", line, name in entered)

    def lookup(self, name: str) -> Node | None:
        statics = (value for value in self.frame.GetVariables(False, False, True, True) if f"::{value.GetName()}".endswith("::" + name))
        found = next(statics, None) or self.target.FindFirstGlobalVariable(name)
        return LldbNode(found) if found.IsValid() else None

    def run(self, expression: str) -> Node | None:
        options = lldb.SBExpressionOptions()
        options.SetIgnoreBreakpoints(True)
        options.SetUnwindOnError(True)
        options.SetAutoApplyFixIts(False)
        options.SetTimeoutInMicroSeconds(native.CALL_SECONDS * 1_000_000)
        value = self.frame.EvaluateExpression(expression, options)
        if value.GetError().GetError() == 0x1001:  # the code for a result of type void
            return None
        check(value.GetError())
        return LldbNode(value)

    def argument(self, index: int) -> Node:
        for name in native.ARGUMENT_REGISTERS[index]:
            if self.frame.FindRegister(name).IsValid():
                return LldbNode(self.frame.FindRegister(name))
        raise Unreadable("the arguments of a function cannot be found on this processor")

    def position(self) -> tuple[int, str, int]:
        return self.frame.GetThread().GetThreadID(), self.frame.GetFunctionName() or "", self.frame.GetPC()

    def caller_stack(self) -> int:
        return self.frame.GetCFA()

    def symbol_at(self, address: int) -> str:
        return self.target.ResolveLoadAddress(address).GetSymbol().GetName() or ""


debuggers: list[lldb.SBDebugger] = []


@functools.lru_cache(maxsize=None)
def load_rust_printers() -> None:
    scripts = native.rust_scripts()
    for command, file in (("command script import", "lldb_lookup.py"), ("command source", "lldb_commands")):
        if os.path.isfile(os.path.join(scripts, file)):
            debuggers[0].GetCommandInterpreter().HandleCommand(f'{command} "{os.path.join(scripts, file)}"', lldb.SBCommandReturnObject())


def watch(address: int, size: int) -> int:
    error = lldb.SBError()
    point = debuggers[0].GetSelectedTarget().WatchAddress(address, size, False, True, error)
    check(error)
    return point.GetID()


watches = native.Watches(watch, lambda number: debuggers[0].GetSelectedTarget().DeleteWatchpoint(number))
logged: dict[int, tuple[native.Log, int]] = {}  # the log and the target, by breakpoint


def on_hit(frame: lldb.SBFrame, location: lldb.SBBreakpointLocation, _names: dict[str, Any]) -> bool:
    events, target = logged[location.GetBreakpoint().GetID()]
    return events.hit(target, LldbFrame(frame))


def body_column(path: str, line: int) -> int:
    """Gives the column behind the prologue of a function whose body starts on its header's line; or 0. GCC marks no such place."""
    program = debuggers[0].GetSelectedTarget()
    point = program.BreakpointCreateByLocation(path, line)
    addresses = [location.GetAddress() for location in point]
    program.BreakpointDelete(point.GetID())
    for address in addresses:
        following = address.GetLineEntry().GetEndAddress().GetLineEntry()
        if address == address.GetFunction().GetStartAddress() and following.GetLine() == line and len(addresses) == 1:
            return following.GetColumn()
    return 0


def log(request: Json) -> Json:
    program = debuggers[0].GetSelectedTarget()
    if "targets" in request:
        events = native.Log(request)
        for i, target in enumerate(request["targets"]):
            point = program.BreakpointCreateByLocation(lldb.SBFileSpec(target["path"]), target["first"], body_column(target["path"], target["first"]), 0, lldb.SBFileSpecList())
            point.SetScriptCallbackFunction("vise_lldb.on_hit")
            logged[point.GetID()] = events, i
    return {"unbound": [i for number, (_, i) in logged.items() if not program.FindBreakpointByID(number).GetNumLocations()]}


def command(debugger: lldb.SBDebugger, argument: str, result: lldb.SBCommandReturnObject, _names: dict[str, Any]) -> None:
    process = debugger.GetSelectedTarget().GetProcess()

    def frame_of(request: Json) -> Frame:
        return LldbFrame(process.GetThreadByID(request["thread"]).GetFrameAtIndex(request["frame"]))

    def returned(request: Json) -> Json:
        value = process.GetThreadByID(request["thread"]).GetStopReturnValue()
        return native.returned(LldbNode(value) if value.IsValid() else None)

    def freeze(request: Json) -> Json:
        for thread in process:
            (thread.Suspend if thread.GetThreadID() in request["threads"] else thread.Resume)()
        return {}

    own: dict[str, native.Handler] = {
        "freeze": freeze,
        "returned": returned,
        "watch": lambda r: watches.answer(r, frame_of),
        "log": log,
        "body": lambda r: {"column": body_column(r["path"], r["line"])},
        "memory": lambda r: {"bytes": read_memory(process, r["address"], r["size"]).hex()},
    }
    result.AppendMessage(native.answer(argument, frame_of, own))


def __lldb_init_module(debugger: lldb.SBDebugger, _names: dict[str, Any]) -> None:
    debuggers.append(debugger)
    debugger.HandleCommand("command script add --function vise_lldb.command vise")
    debugger.HandleCommand("settings set target.process.thread.step-avoid-regexp ^<?(std|core|alloc|__gnu_cxx)::")
