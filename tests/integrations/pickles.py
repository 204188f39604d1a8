"""What a pickle depends on."""

import io
import pickle


def classes_named(value, package="fastroc"):
    """The dotted names from `package` that the pickle of `value` needs in order to open."""
    names = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            names.add(f"{module}.{name}")
            return super().find_class(module, name)

    Recorder(io.BytesIO(pickle.dumps(value))).load()
    return {name for name in names if name.startswith(f"{package}.")}
