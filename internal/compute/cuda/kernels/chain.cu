// Chains of element-wise work. The kernel interprets a program, so that nothing is compiled at run time.
// All of a warp's threads are at the same instruction, so its branches never diverge.

namespace chain {

constexpr int OPERANDS = 128, SUMS = 32, OWN_REGISTERS = 64;

// Op is package chain's.
enum Op : int {
  Constant, Load, Store,
  Add, Subtract, Multiply, Divide, Carry, Min, Max, Less, AtMost, Equal,
  Select,
  Abs, Sign, Sqrt, Exp, Log, Sin, Cos, Atan, Tanh, Sigmoid, Softplus, Erf,
};

struct Instruction {
  Op op;
  int dst, a, b, c;
  double value;
};

enum Follows : int { Neither, Rows, Columns, Both };

// A result that is summed over rows or columns has a warp's part of the sum at each step of `pass`.
struct Operand {
  float* at;
  int row, column, pass;
  Follows follows;

  __device__ float& operator()(int64 i, int64 j, int64 p) const { return at[i * row + j * column + p * pass]; }
};

struct Run {
  const Instruction* code;
  float* spill;  // the registers of all threads, if they are too many to be a thread's own
  int length, setup, registers;
  int rows, cols, passes;
  int per;  // rows that a warp takes
  int inputs, results;
  Operand operands[OPERANDS];  // the inputs, and then the results
};

__device__ float binary(Op op, float a, float b) {
  switch (op) {
    case Add: return a + b;
    case Subtract: return a - b;
    case Multiply: return a * b;
    case Divide: return a / b;
    case Carry: return a == 0 || b == 0 ? 0 : a * b;
    case Min: return a < b || a != a ? a : b;
    case Max: return a > b || a != a ? a : b;
    case Less: return a < b;
    case AtMost: return a <= b;
    default: return a == b;
  }
}

__device__ float unary(Op op, float a) {
  switch (op) {
    case Abs: return fabsf(a);
    case Sign: return (a > 0) - (a < 0);
    case Sqrt: return sqrtf(a);
    case Exp: return expf(a);
    case Log: return logf(a);
    case Sin: return sinf(a);
    case Cos: return cosf(a);
    case Atan: return atanf(a);
    case Tanh: return tanhf(a);
    case Sigmoid: return 1 / (1 + expf(-a));
    case Softplus: return positive(a) + log1pf(expf(-fabsf(a)));
    default: return erff(a);
  }
}

// Sum adds the parts of a result: element e is the sum of parts[t·elements + e] over so many terms t.
struct Sum {
  float* dst;
  const float* parts;
  int64 step;
  int elements, terms;
};

struct Sums {
  Sum sums[SUMS];
  int64 count;
};

}  // namespace chain

// A warp takes LANES columns of a few rows. Each result's sum is a register after the program's own.
KERNEL(runChain, chain::Run) {
  using chain::Op;
  float own[chain::OWN_REGISTERS];
  float* r = a.spill ? a.spill + int64(blockIdx.x * THREADS + threadIdx.x) * (a.registers + a.results) : own;
  float* sums = r + a.registers;
  const int across = (a.cols + LANES - 1) / LANES, down = (a.rows + a.per - 1) / a.per;
  eachRow(across * down, [&](int task, int lane) {
    const int first = task / across * a.per, j = task % across * LANES + lane;
    const int end = a.rows - first < a.per ? a.rows : first + a.per;
    for (int k = 0; k < a.results; k++) sums[k] = 0;
    for (int i = first; i < end; i++) {
      for (int pass = 0; pass < a.passes && j < a.cols; pass++) {
        for (int at = i == first && pass == 0 ? 0 : a.setup; at < a.length; at++) {
          const chain::Instruction in = a.code[at];
          if (in.op == Op::Constant) {
            r[in.dst] = in.value;
          } else if (in.op == Op::Load) {
            r[in.dst] = a.operands[in.a](i, j, pass);
          } else if (in.op == Op::Store) {
            sums[in.b] += r[in.a];
          } else if (in.op < Op::Select) {
            r[in.dst] = chain::binary(in.op, r[in.a], r[in.b]);
          } else if (in.op == Op::Select) {
            r[in.dst] = r[r[in.a] != 0 ? in.b : in.c];
          } else {
            r[in.dst] = chain::unary(in.op, r[in.a]);
          }
        }
      }
      for (int k = 0; k < a.results; k++) {
        const chain::Operand result = a.operands[a.inputs + k];
        if (!(result.follows & chain::Rows) && i < end - 1) continue;
        if (result.follows & chain::Columns) {
          if (j < a.cols) result(i, j, task / across) = sums[k];
        } else {
          const float sum = warpSum(sums[k]);
          if (lane == 0) result(i, 0, result.follows == chain::Rows ? task % across : task) = sum;
        }
        sums[k] = 0;
      }
    }
  });
}

KERNEL(sumChain, chain::Sums) {
  for (int k = 0; k < a.count; k++) {
    const chain::Sum s = a.sums[k];
    eachRow(s.elements, [&](int e, int lane) {
      float sum = 0;
      for (int64 t = lane; t < s.terms; t += LANES) sum += s.parts[t * s.elements + e];
      sum = warpSum(sum);
      if (lane == 0) s.dst[e * s.step] = sum;
    });
  }
}
