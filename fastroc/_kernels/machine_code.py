"""LLVM's part: a kernel's IR into object code for an instruction set, and that code into memory."""

import ctypes
import functools
import platform

import numba
from llvmlite import binding as llvm

ENTRY, ENVIRONMENT = "fastroc_entry", "fastroc_environment"  # The only symbols that are exported.

_V3 = "avx avx2 bmi bmi2 f16c fma lzcnt movbe popcnt cx16 sahf sse3 ssse3 sse4.1 sse4.2 xsave"
_V4 = f"{_V3} avx512f avx512bw avx512cd avx512dq avx512vl"
_X86_LEVELS = {"x86-64-v4": _V4.split(), "x86-64-v3": _V3.split()}
_BASELINE = "generic"  # What every processor of an architecture has: SSE2 on x86, NEON on Arm.
_IS_X86 = platform.machine().lower() in ("x86_64", "amd64")


@functools.cache
def host_instruction_set() -> str:
    """The best that this processor has, and that Numba's settings allow."""
    if not _IS_X86 or not numba.config.ENABLE_AVX:
        return _BASELINE
    try:
        features = {name for name, present in llvm.get_host_cpu_features().items() if present}
    except RuntimeError:
        return _BASELINE
    if (allowed := numba.config.CPU_FEATURES) is not None and "+avx512f" not in allowed:
        features -= {"avx512f"} if "+avx2" in allowed else {"avx512f", "avx2"}
    return next((name for name, needs in _X86_LEVELS.items() if features >= {*needs}), _BASELINE)


def portable_instruction_sets() -> list[str]:
    """Those that an image needs, to start on other machines of this architecture too."""
    return list(dict.fromkeys([host_instruction_set(), *(_X86_LEVELS if _IS_X86 else ())]))


def emit(module: llvm.ModuleRef, instruction_set: str) -> bytes:
    """Optimise the module in place, and make an object file of it."""
    machine = _target_machine(instruction_set)
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization, tuning.slp_vectorization = True, False
    tuning.loop_interleaving = instruction_set != "x86-64-v4"  # There it barely repays compiling.
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return machine.emit_object(module)


def link(code: bytes, environment: object) -> tuple[int, llvm.ExecutionEngine]:
    """The address of the entry, and the engine that must outlive its use."""
    machine = _target_machine(host_instruction_set())
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    slot = ctypes.c_void_p.from_address(engine.get_global_value_address(ENVIRONMENT))
    slot.value = id(environment)
    return engine.get_function_address(ENTRY), engine


def _target_machine(instruction_set: str) -> llvm.TargetMachine:
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(
        cpu=instruction_set,
        # LLVM would otherwise use half of each AVX-512 register.
        features="-prefer-256-bit" if instruction_set == "x86-64-v4" else "",
        opt=3,
        reloc="static" if _IS_X86 else "pic" if target.name.startswith("ppc") else "default",
        codemodel="jitdefault",
        jit=True,
    )
