"""One small file in each described language, indented with tabs. Each has a `greet` that calls `one` and then `two`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sample:
    """`wrapper` has an empty body at `hole`. `symbols` are all that the text declares, in order."""

    path: str
    text: str
    statement: str
    wrapper: str
    hole: list[int]
    symbols: str


_TRY = "try {} finally { end(); }"
_CLOJURE = """(ns app.core)

;; Grüße 🌍
(def ^:private limit 3)

(defn greet "Doc." [name & more]
\t(one "é\n" \\))
\t(two (let [size 1] #(inc %))))

(defprotocol Shape (area [this]))
(defrecord Point [x])
"""
_CLOJURE_SYMBOLS = """namespace app.core, variable limit, function greet, parameter name, parameter more, variable size,
interface Shape, method area, class Point, property x"""

SAMPLES = {
    "python": Sample(
        "app.py",
        """import os as system

# Grüße 🌍
class Greeter:
\tlimit = 3

\t@cached
\tdef greet(self, name, *more):
\t\tone('''é\n''')
\t\ttwo(size := 1)
""",
        "three()",
        "try:\n    pass\nfinally:\n    end()",
        [2],
        "alias system, class Greeter, property limit, method greet, parameter self, parameter name, parameter more,"
        " variable size",
    ),
    "go": Sample(
        "greet.go",
        """package app

import text "strings"

// Grüße 🌍
const (
\tlow, high = 1, 2
)

type Greeter[T any] struct{ limit T }

type Shape interface{ Area() int }

func (g *Greeter[T]) greet(name string, more ...int) (err error) {
\tone(`é\n`)
\ttwo(func() { size, _ := 1, 2 })
}
""",
        "three()",
        "if ready {}",
        [2, 1],
        """alias text, variable low, variable high, class Greeter, type-parameter T, property limit, interface Shape,
        method Area, method greet, parameter g, parameter name, parameter more, parameter err, variable size""",
    ),
    "rust": Sample(
        "greet.rs",
        """use std::fmt as format;

// Grüße 🌍
#[derive(Debug)]
struct Greeter<T> { limit: T }
enum Mood { Glad }
trait Shape { const SIDES: u8; }

impl Greeter<u8> {
\t#[inline]
\tfn greet(name: &str, (more, _): (u8, u8)) {
\t\tone("é\n");
\t\ttwo(|value| match value { Some(size) => size, None => 1 });
\t}
}
""",
        "three();",
        "if ready {}",
        [0, 2, 1],
        """alias format, class Greeter, type-parameter T, property limit, enum Mood, enum-member Glad, interface Shape,
        property SIDES, method greet, parameter name, parameter more, parameter value, variable size""",
    ),
    "java": Sample(
        "Greeter.java",
        """package app;

// Grüße 🌍
public class Greeter<T> {
\tint limit = 3, other;
\tenum Mood { GLAD }
\tinterface Shape {}
\tGreeter() {}

\tpublic static int greet(String name, int... more) {
\t\tone("é");
\t\ttwo(size -> 1);
\t}
}
""",
        "three();",
        _TRY,
        [1, 1],
        """class Greeter, type-parameter T, property limit, property other, enum Mood, enum-member GLAD,
        interface Shape, constructor Greeter, method greet, parameter name, parameter more, parameter size""",
    ),
    "clojure": Sample("core.clj", _CLOJURE, "(three)", "(do)", [2], _CLOJURE_SYMBOLS),
    "clojurescript": Sample("view.cljs", _CLOJURE, "(js/three #js {})", "(do)", [2], _CLOJURE_SYMBOLS),
    "csharp": Sample(
        "Greeter.cs",
        """using System;

// Grüße 🌍
namespace App {
\tclass Greeter {
#region state
\t\tint limit = 3;
\t\tpublic int Size { get; set; }
#endregion

\t\tstatic int greet(string name, params int[] more) {
\t\t\tone($"é {name}", [1, 2]);
\t\t\ttwo(out var size);
\t\t}
\t}
}
""",
        "three();",
        _TRY,
        [1, 1],
        """namespace App, class Greeter, property limit, property Size, method greet, parameter name, parameter more,
        variable size""",
    ),
    "c": Sample(
        "greet.c",
        """#include <stdio.h>
#define LIMIT 3

/* Grüße 🌍 */
typedef struct point { int x; } Point;
enum mood { GLAD };
int *later(void), (*hook)(void);

static int greet(const char *name, int more[]) {
\tone("é");
\ttwo();
}
""",
        "three();",
        "if (ready) {}",
        [2, 1],
        """variable LIMIT, class point, property x, type Point, enum mood, enum-member GLAD, function later,
        variable hook, function greet, parameter name, parameter more""",
    ),
    "cpp": Sample(
        "greet.hpp",
        """// Grüße 🌍
namespace app {
template <typename T> class Greeter {
public:
\t~Greeter();
\tT limit;

\tint greet(const T &name, int more = 1) {
\t\tone(R"(é\n)");
\t\ttwo<int>();
\t}
};
using Plain = Greeter<int>;
}
""",
        "three();",
        "try {} catch (...) {}",
        [1, 1],
        """namespace app, type-parameter T, class Greeter, method ~Greeter, property limit, method greet,
        parameter name, parameter more, type Plain""",
    ),
    "dart": Sample(
        "greeter.dart",
        """import 'dart:io';

// Grüße 🌍
const limit = 3;

class Greeter {
\tfinal int size;
\tGreeter.named(this.size);
\tint get twice => size * 2;

\t@override
\tint greet(String name, [int more = 1]) {
\t\tone('é $name', [1]);
\t\ttwo().then((value) => 1);
\t}
}
""",
        "three();",
        _TRY,
        [1, 1],
        """variable limit, class Greeter, property size, constructor named, parameter size, accessor twice,
        method greet, parameter name, parameter more, parameter value""",
    ),
}
