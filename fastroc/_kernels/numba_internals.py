"""Every hook into Numba's private compiler. `jit` does without them if they have moved.

Numba turns each function into LLVM IR and stops. It would otherwise optimise and assemble every
inner function alone, and then again inside each of its callers.
"""

import copy
import functools
from collections.abc import Callable
from typing import Any

from llvmlite import binding as llvm
from llvmlite import ir
from numba import _dynfunc, types
from numba.core import codegen, compiler, compiler_machinery, registry, typed_passes
from numba.core import ir as numba_ir
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler_lock import global_compiler_lock as compiler_lock
from numba.core.lowering import Lower

from fastroc._kernels import lowering, machine_code
from fastroc._kernels.signatures import Signature

__all__ = ["Function", "compiler_lock"]

# For array expressions, closures and reference counts, which no kernel has.
_IDLE_PASSES = ("nopython_rewrites", "inline_closure_likes", "ir_legalization")


class _UnoptimisedLibrary(codegen.CPUCodeLibrary):
    def add_llvm_module(self, module: llvm.ModuleRef) -> None:
        self._final_module.link_in(module)

    def finalize(self) -> None:
        self._finalized = True

    def _with_callees(self) -> llvm.ModuleRef:
        """Each is linked once, here, and not into every function on the way."""
        module, seen, waiting = self._final_module, {self}, list(self._linking_libraries)
        while waiting:
            if (library := waiting.pop(0)) in seen:
                continue
            seen.add(library)
            if isinstance(library, _UnoptimisedLibrary):
                module.link_in(library._final_module, preserve=True)
                waiting += library._linking_libraries
            else:
                module.link_in(library._get_module_for_linking(), preserve=True)
        return module


class _WrapperLibrary(_UnoptimisedLibrary):
    """The wrapper only unpacks arguments, so optimising it would gain nothing."""

    def add_ir_module(self, module: ir.Module) -> None:
        for function in module.functions:  # On parsed IR, llvmlite 0.46 would misplace these.
            if not function.is_declaration:
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)


class _Operator(types.Function):
    """Numba would try every template of an operator again at each of its uses."""

    def __init__(self, original: types.Function) -> None:
        super().__init__(original.templates)
        self._signatures: dict[Signature, Any] = {}

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        if (given := tuple(args)) not in self._signatures:
            self._signatures[given] = super().get_call_type(context, args, kws)
        return self._signatures[given]


@functools.cache
def _remembering(typing_context: Any) -> Any:
    """A copy that has an `_Operator` for each operator. The user's own Numba code never sees it."""
    own, resolve = copy.copy(typing_context), typing_context.resolve_value_type
    operator_type = functools.cache(lambda function: _Operator(resolve(function)))
    own.resolve_value_type = lambda value: (
        operator_type if getattr(value, "__module__", None) == "_operator" else resolve
    )(value)
    return own


def _lowering_context(target_context: Any, typing_context: Any) -> Any:
    """A copy that prefers what `lowering` has. The user's own Numba code never sees it."""
    own = target_context.subtarget(typing_context=typing_context)
    find = own.get_function

    def get_function(function: Any, signature: Any, _firstcall: bool = True) -> Any:
        if short := lowering.implementation(getattr(function, "typing_key", function), signature):
            return lambda builder, args, loc=None: short(own, builder, signature, args)
        # Each use of an array looks for an `__array__`, and would reload registries on a miss.
        return find(function, signature, _firstcall and function != "__array__")

    own.get_function = get_function
    # Each turn of a loop gives a pair, which Numba would unpack through memory.
    own.pair_first = lambda builder, pair, _: builder.extract_value(pair, 0)
    own.pair_second = lambda builder, pair, _: builder.extract_value(pair, 1)
    return own


class _Lower(Lower):
    """A variable with one assignment, ahead of all its uses, needs no place in memory."""

    def setup_function(self, fndesc: Any) -> None:
        super().setup_function(fndesc)
        self.builder = lowering.Builder(self.entry_block)

    def _find_singly_assigned_variable(self) -> None:
        dominators = compute_cfg_from_blocks(self.blocks).dominators()
        home: dict[str, int] = {}  # The block that assigns each variable.
        in_memory = set()
        for label, block in sorted(self.blocks.items()):  # The order in which they are lowered.
            for statement in block.body:
                is_assignment = isinstance(statement, numba_ir.Assign)
                target = statement.target if is_assignment else None
                for used in statement.list_vars():
                    if used is not target and home.get(used.name) not in dominators[label]:
                        in_memory.add(used.name)
                if target is not None:
                    if target.name in home:
                        in_memory.add(target.name)
                    home[target.name] = label
        self._singly_assigned_vars = home.keys() - in_memory
        self._blk_local_varmap: dict[str, Any] = {}  # Their values, now kept across blocks too.


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = f"fastroc_lowering_{id(_Lower)}"  # Numba refuses a name twice, as on a second import.
    lowering_class = _Lower


class _StopAtIR(compiler.Compiler):
    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.flags.no_compile = True
        state.typingctx = _remembering(state.typingctx)
        state.targetctx = _lowering_context(state.targetctx, state.typingctx)
        state.library = _UnoptimisedLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        [pipeline] = super().define_pipelines()
        pipeline.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, description)
            for step, description in pipeline.passes
            if step.name() not in _IDLE_PASSES
        ]
        return [pipeline]


class Function(registry.CPUDispatcher):
    """Compiled code may call it with any types. Python's calls get what `entry_for` returns."""

    def __init__(
        self,
        function: Callable[..., Any],
        options: dict[str, Any],
        entry_for: Callable[[Signature], Any] | None = None,
    ) -> None:
        options = options | {"nopython": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        super().__init__(function, {}, options, _StopAtIR)
        self._entry_for = entry_for
        self._entries: dict[Signature, Any] = {}

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """A constant argument would otherwise get a variant of its own."""
        return super().get_call_template(tuple(map(types.unliteral, arguments)), keywords)

    def add_overload(self, result: Any) -> None:
        """Numba calls this with new IR. It is for other compiled code only."""
        # Numba finds the IR again by the entry point. The rest would only burden the collector.
        result = result._replace(entry_point=object(), type_annotation=None, metadata={})
        result.fndesc.typemap = result.fndesc.calltypes = None
        self.targetctx.insert_user_function(result.entry_point, result.fndesc, [result.library])
        self.overloads[tuple(result.signature.args)] = result

    def _compile_for_args(self, *arguments: Any) -> Any:
        """Numba calls this when Python passes types that it has not seen."""
        if self._entry_for is None:
            raise TypeError(f"{self.__name__} is a piece of a kernel. Python cannot call it.")
        with compiler_lock:
            given = tuple(map(self.typeof_pyval, arguments))
            if given not in self._entries:  # Another thread may have come first.
                self._entries[given] = entry = self._entry_for(given)
                self._insert([kind._code for kind in given], entry, False)
            return self._entries[given]

    def lower(self, signature: Signature) -> llvm.ModuleRef:
        """The IR of one signature with all its callees, behind a wrapper that Python can call."""
        self.compile(signature)
        result = self.overloads[signature]
        context, description = result.target_context, result.fndesc
        library = _WrapperLibrary(context.codegen(), description.qualname)
        with context.push_code_library(library):
            context.create_cpython_wrapper(
                library, description, result.environment, result.call_helper, release_gil=True
            )
        library.add_linking_library(result.library)
        module = library._with_callees()
        exports = {
            description.llvm_cpython_wrapper_name: machine_code.ENTRY,
            context.get_env_name(description): machine_code.ENVIRONMENT,
        }
        for value in (*module.functions, *module.global_variables):
            if value.name in exports:
                value.name = exports[value.name]
            elif not value.is_declaration:
                value.linkage = "internal"
        return module

    def load(self, code: bytes) -> Any:
        """A built-in function that runs the object code of a `lower`ed signature."""
        environment = _dynfunc.Environment({})
        address, engine = machine_code.link(code, environment)
        return _dynfunc.make_function(_dynfunc, self.__name__, "", address, environment, (engine,))


def _check_hooks() -> None:
    """An override that Numba no longer calls would go unnoticed until a kernel ran."""
    for own in (_UnoptimisedLibrary, _WrapperLibrary, _Operator, _Lower, _StopAtIR, Function):
        for name, member in vars(own).items():
            if callable(member) and name not in ("lower", "load", "_with_callees"):
                getattr(own.__base__, name)
    _ = Function._insert, Function.typeof_pyval, _dynfunc.make_function
    _ = typed_passes.NativeLowering.lowering_class


_check_hooks()
