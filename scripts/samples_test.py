#!/usr/bin/env python3
"""Builds and runs each code sample of the README, the docs and the header, as a reader would, in a copy of the tree."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
# Pages whose samples another test takes from them by heading.
RUN_ELSEWHERE = {"linking.md": "scripts/packaging_test.sh", "cpp.md": "c_tests/cpp/CMakeLists.txt"}

# The reader's own files, as the samples name them.
PROGRAM = r"""
h5cc -shlib -O2 workloads/vlen_strings.c -o reader && ./reader make data.h5
printf '#!/bin/sh\nexec ./reader run data.h5\n' | tee my-program >app && chmod +x my-program app
"""
PROFILES = """
for name in run old new; do cp -r examples/heat.profile $name; done
for ranks in 8 16 32 64; do
    mkdir $ranks
    for ((rank = 0; rank < ranks; rank++)); do cp run/profile.$((rank % 8)).0.0 $ranks/profile.$rank.0.0; done
done
"""
SOURCE = """
echo 'volatile int n = 9000; void solve(void) { while (n) n--; } int main(void) { solve(); }' >app.c
cp tests/stored/flow-1.flow a.flow && cp a.flow b.flow
mkdir -p samples && echo 'main;solve 9' >samples/app.folded
"""
OWN_FILES = {r"my-program|\./app\b": PROGRAM, r"\b(run|old|new|64)/": PROFILES, r"app\.c|\.flow\b": SOURCE}

# A C sample without main goes into this one.
AROUND_C = """
#include <proftune_hdf5.h>
#include <string.h>
int main(void) {{
    hid_t fapl = H5Pcreate(H5P_FILE_ACCESS);
    H5AC_cache_config_t config = {{.version = H5AC__CURR_CACHE_CONFIG_VERSION}};
    H5Pget_mdc_config(fapl, &config);
    {}
    return H5Pset_mdc_config(fapl, &config) < 0;
}}
"""


def words(text):
    return " ".join(text.split())


class Reader:
    """One page's reader, with a clone and a home of their own."""

    def __init__(self, scratch):
        self.clone, self.printed, self.session = scratch / "clone", "", ""
        listed = subprocess.check_output(["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT, text=True)
        files = [name for name in listed.split("\0") if (ROOT / name).is_file()]
        for name in files:
            (self.clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, self.clone / name)
        # Cargo judges by dates, of folders too, so this copy reuses the build.
        for folder in {parent for name in files for parent in Path(name).parents}:
            shutil.copystat(ROOT / folder, self.clone / folder)
        self.environment = {
            "CARGO_HOME": Path.home() / ".cargo",
            "RUSTUP_HOME": Path.home() / ".rustup",
            **{name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"},
            "HOME": scratch,
            "PATH": f"{TARGET}/release:{Path(os.environ['PROFTUNE_TEST_SCIPY']).parent}:{os.environ['PATH']}",
            "CARGO_TARGET_DIR": TARGET,
            "JDK_JAVA_OPTIONS": f"-Dorg.bytedeco.javacpp.cachedir={scratch}/javacpp",
            # For h5cc: a small workload.
            "HDF5_CPPFLAGS": "-DEIGHTHS=1",
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1",
        }

    def sh(self, script):
        # test.sh runs this and dist.sh. salloc needs the cluster on which tests/tuner/slurm.rs runs such commands.
        script = re.sub(r"(?m)^(scripts/(test|dist)\.sh|salloc ).*", "", script)
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", re.sub(" && ", "; ", script)],
            cwd=self.clone, env=self.environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, text=True, errors="replace", timeout=1800, check=False,
        )
        self.printed = done.stdout
        assert done.returncode == 0, f"{script}\n{done.stdout}"

    def c(self, code):
        (self.clone / "sample.c").write_text(code if "int main" in code else AROUND_C.format(code))
        self.sh(f"""cc -Wall -Wextra -Werror sample.c -Iinclude '{TARGET}/release/libproftune.a' -lm -o sample \\
                        $(pkg-config --cflags --libs hdf5-serial || pkg-config --cflags --libs hdf5)
                    ./sample examples/heat.profile""")

    def fortran(self, code):
        (self.clone / "sample.f90").write_text(code + "end\n")
        self.sh(f"gfortran -Wall -Werror include/proftune.f90 sample.f90 '{TARGET}/release/libproftune.a' && ./a.out")

    def python(self, code):
        """It goes on from the page's earlier samples, as in a notebook."""
        self.session += code
        (self.clone / "sample.py").write_text(self.session)
        self.sh("python3 sample.py")

    def toml(self, text):
        (self.clone / "sample.toml").write_text(text)
        command = "profile advise examples/heat.profile --rules" if "[[rule]]" in text else "config check"
        self.sh(f"proftune {command} sample.toml")

    def json(self, text):
        """A Jupyter kernel, which must start accelerated and survive an interrupt."""
        folder = self.clone.parent / ".local/share/jupyter/kernels/proftune"
        folder.mkdir(parents=True)
        (folder / "kernel.json").write_text(text)
        self.sh("python3 tests/programs/kernel.py")

    def csv(self, text):
        (self.clone / "sample.csv").write_text(text)
        self.sh("proftune profile summary sample.csv")

    def java(self, code):
        """An excerpt of the example projects, which check_java runs."""
        files = [path for kind in ("java", "xml") for path in (ROOT / "examples/java").rglob(f"*.{kind}")]
        assert any(words(code) in words(path.read_text()) for path in files), f"no example has:\n{code}"

    xml = java

    def output(self, text):
        """What the sample before it printed."""
        assert words(text) in words(self.printed), f"{text}\nis not in:\n{self.printed}"

    def text(self, text):
        """A diagram, or figures that vary."""
        assert not re.search(r"(?m)^\$ ", text), f"a command is not in a block that runs:\n{text}"

    def check_java(self):
        """The examples that the page built, on paths that the C locale cannot spell."""
        self.sh("""cp -r examples/heat.profile 'chaleur é'; cp -r examples/long_names.recording 'données'
                   mkdir odd; cd odd; cp -r ../examples/java/* .
                   sed -i 's|arguments.0.|"../chaleur é"|' advise/src/main/java/*.java
                   sed -i 's|arguments.0.|"../données"|' tune/src/main/java/*.java
                   mv '../chaleur é' ../données .
                   for example in advise tune; do
                       LC_ALL=C JDK_JAVA_OPTIONS+=' -Xcheck:jni' mvn -B -q -f $example compile exec:exec -Dinput=-
                   done
                   java -jar ../java/target/*-with-dependencies.jar""")
        assert "WARNING" not in self.printed, self.printed
        version = subprocess.check_output([TARGET / "release/proftune", "--version"], text=True)
        for expected in ("rank 3", "the same 30 fields, with max_size 134217728", version):
            self.output(expected)


def samples(page):
    """Each block's heading, language and text."""
    text, heading = page.read_text(), ""
    if page.suffix == ".h":
        program = re.search(r"(?ms)^//     #include.*?^//     }$", text)[0]
        yield heading, "c", textwrap.dedent(re.sub(r"(?m)^//", "", program))
    for match in re.finditer(r"(?ms)^#+ ([^\n]*)|^ *```(\w*)\n(.*?)^ *```$", text):
        heading = match[1] or heading
        if not match[1]:
            yield heading, match[2], match[3]


def check(page):
    found = list(samples(page))
    if page.name in RUN_ELSEWHERE:
        test = (ROOT / RUN_ELSEWHERE[page.name]).read_text()
        assert all(heading in test for heading, _, _ in found), f"a sample of {page.name} is not run"
    elif found:
        print(f"{page.name}: {len(found)}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            reader = Reader(Path(scratch))
            commands = "".join(code for _, language, code in found if language == "sh")
            reader.sh("".join(script for name, script in OWN_FILES.items() if re.search(name, commands)))
            for _, language, code in found:
                getattr(reader, language)(code)
            if page.name == "java.md":
                reader.check_java()


subprocess.run(["cargo", "build", "--release", "--locked", "--quiet"], cwd=ROOT, check=True)
pages = [ROOT / "README.md", ROOT / "include/proftune.h", *sorted(ROOT.glob("docs/**/*.md"))]
for chosen in [Path(name) for name in sys.argv[1:]] or pages:
    check(chosen)
