/* Registers the ops with ONNX Runtime, and checks every shape that a file gives them before a kernel sees it.
 *
 *   TernaryLinear(x, packed, scale, bias)
 *   TernaryLayer(x, mask, rotary, and packed, scale, bias for each of QKV, OUT, UP and DOWN)
 */
#include "kernel.h"
#include "ort_api.h"

enum { MAX_RANK = 8, LAYER_ARGUMENTS = 3, ROWS_IN_A_TASK = 256 };

#define TRY(call) \
    do { \
        Status status_ = (call); \
        if (status_) return status_; \
    } while (0)
#define REQUIRE(condition, message) \
    TRY((condition) ? NULL : ORT(api, CreateStatus)(INVALID_ARGUMENT, "ternary op: " message))

typedef struct {
    void *data;
    size_t rank, count;
    int64_t shape[MAX_RANK];
} Tensor;

typedef struct {
    Api api;
    const Path *path;
    Matrix matrices[MATRICES];
} Kernel;

static const CustomOp layer_op;

static Status describe(Api api, const OrtValue *value, int wanted_type, Tensor *tensor) {
    REQUIRE(value, "an input is missing");
    OrtTensorTypeAndShapeInfo *info;
    int type;
    TRY(ORT(api, GetTensorTypeAndShape)(value, &info));
    Status status = ORT(api, GetTensorElementType)(info, &type);
    if (!status) status = ORT(api, GetDimensionsCount)(info, &tensor->rank);
    if (!status && tensor->rank <= MAX_RANK) status = ORT(api, GetDimensions)(info, tensor->shape, tensor->rank);
    ORT(api, ReleaseTensorTypeAndShapeInfo)(info);
    TRY(status);
    REQUIRE(type == wanted_type, "an input has the wrong element type");
    REQUIRE(tensor->rank <= MAX_RANK, "an input has more than 8 axes");
    tensor->count = 1;
    for (size_t i = 0; i < tensor->rank; i++) tensor->count *= tensor->shape[i];
    return ORT(api, GetTensorMutableData)((OrtValue *)value, &tensor->data);
}

static Status input(Api api, OrtKernelContext *context, size_t index, int type, Tensor *tensor) {
    const OrtValue *value;
    TRY(ORT(api, KernelContext_GetInput)(context, index, &value));
    return describe(api, value, type, tensor);
}

static Status output(Api api, OrtKernelContext *context, const Tensor *like, float **data) {
    OrtValue *value;
    TRY(ORT(api, KernelContext_GetOutput)(context, 0, like->shape, like->rank, &value));
    return ORT(api, GetTensorMutableData)(value, (void **)data);
}

static Status constant(Api api, const OrtKernelInfo *info, size_t index, int type, Tensor *tensor) {
    const OrtValue *value;
    int is_constant;
    TRY(ORT(api, KernelInfoGetConstantInput_tensor)(info, index, &is_constant, &value));
    REQUIRE(is_constant, "weights must be constants");
    return describe(api, value, type, tensor);
}

static Status load_matrix(Kernel *kernel, const OrtKernelInfo *info, size_t first, Matrix *matrix) {
    Api api = kernel->api;
    Tensor packed, scale, bias;
    TRY(constant(api, info, first, UINT8, &packed));
    TRY(constant(api, info, first + 1, FLOAT32, &scale));
    TRY(constant(api, info, first + 2, FLOAT32, &bias));
    REQUIRE(packed.rank == 2 && packed.count, "packed weights must be [outputs, inputs / 4], and not empty");
    REQUIRE(packed.shape[1] <= MAX_SIZE / 4, "a matrix has more than 65536 inputs");
    REQUIRE(scale.count == 1, "a scale must be one number");
    REQUIRE(bias.rank == 1 && bias.shape[0] == packed.shape[0], "a bias must have one number for each output");
    Weights weights = {packed.data, packed.shape[0], packed.shape[1], *(float *)scale.data, bias.data};
    unsigned threes = 0;
    for (size_t i = 0; i < packed.count; i++) threes |= weights.packed[i] & weights.packed[i] >> 1 & 0x55;
    REQUIRE(!threes, "a packed weight is not -1, 0 or +1");
    REQUIRE(kernel->path->prepare(matrix, &weights), "out of memory");
    return NULL;
}

static void destroy(void *state) {
    Kernel *kernel = state;
    for (int m = 0; kernel && m < MATRICES; m++) release_matrix(&kernel->matrices[m]);
    free(kernel);
}

static Status create(const CustomOp *op, Api api, const OrtKernelInfo *info, void **state) {
    const Path *path = chosen_path();
    REQUIRE(path, "WAYFINDER_KERNEL names no kernel that this CPU can run");
    Kernel *kernel = calloc(1, sizeof *kernel);
    REQUIRE(kernel, "out of memory");
    kernel->api = api;
    kernel->path = path;
    Status status = NULL;
    if (op == &layer_op)
        for (int m = 0; m < MATRICES && !status; m++)
            status = load_matrix(kernel, info, LAYER_ARGUMENTS + 3 * m, &kernel->matrices[m]);
    else
        status = load_matrix(kernel, info, 1, kernel->matrices);
    if (status) destroy(kernel);
    else *state = kernel;
    return status;
}

static bool takes(const Matrix *matrix, size_t inputs) { return (inputs + 3) / 4 == matrix->groups; }

/* One call of an op, cut into tasks for the session's threads. */
typedef struct {
    const Kernel *kernel;
    Sequence all; /* For TernaryLinear, `tokens` counts the rows and `hidden` the inputs. */
    _Atomic bool failed;
} Call;

static Status run(Call *call, OrtKernelContext *context, void (*task)(void *, size_t), size_t tasks) {
    Api api = call->kernel->api;
    if (tasks == 1) task(call, 0);
    else if (tasks) TRY(ORT(api, KernelContext_ParallelFor)(context, task, tasks, 0, call));
    REQUIRE(!call->failed, "out of memory");
    return NULL;
}

static void linear_task(void *state, size_t task) {
    Call *call = state;
    const Matrix *matrix = call->kernel->matrices;
    size_t first = task * ROWS_IN_A_TASK, rows = call->all.tokens - first, inputs = call->all.hidden;
    if (rows > ROWS_IN_A_TASK) rows = ROWS_IN_A_TASK;
    float *y = call->all.y + first * matrix->outputs;
    if (!call->kernel->path->linear(matrix, call->all.x + first * inputs, rows, inputs, y)) call->failed = true;
}

static Status compute_linear(void *state, OrtKernelContext *context) {
    Call call = {.kernel = state};
    Api api = call.kernel->api;
    Tensor x;
    TRY(input(api, context, 0, FLOAT32, &x));
    REQUIRE(x.rank && takes(call.kernel->matrices, x.shape[x.rank - 1]),
            "the input's last axis does not fit the weights");
    size_t inputs = x.shape[x.rank - 1];
    call.all = (Sequence){.x = x.data, .tokens = x.count / inputs, .hidden = inputs};
    x.shape[x.rank - 1] = call.kernel->matrices->outputs;
    TRY(output(api, context, &x, &call.all.y));
    return run(&call, context, linear_task, (call.all.tokens + ROWS_IN_A_TASK - 1) / ROWS_IN_A_TASK);
}

static void layer_task(void *state, size_t row) {
    Call *call = state;
    Sequence sequence = call->all;
    sequence.x += row * sequence.tokens * sequence.hidden;
    sequence.y += row * sequence.tokens * sequence.hidden;
    sequence.mask += row * sequence.tokens;
    if (!call->kernel->path->layer(call->kernel->matrices, &sequence)) call->failed = true;
}

static Status compute_layer(void *state, OrtKernelContext *context) {
    Call call = {.kernel = state};
    Api api = call.kernel->api;
    const Matrix *m = call.kernel->matrices;
    Tensor x, mask, rotary;
    TRY(input(api, context, 0, FLOAT32, &x));
    TRY(input(api, context, 1, INT64, &mask));
    TRY(input(api, context, 2, FLOAT32, &rotary));
    REQUIRE(x.rank == 3, "the input must be [batch, tokens, hidden]");
    REQUIRE(mask.rank == 2 && mask.shape[0] == x.shape[0] && mask.shape[1] == x.shape[1],
            "the mask must be [batch, tokens]");
    REQUIRE(rotary.rank == 3 && rotary.shape[0] == 2 && rotary.count,
            "the rotary table must be [2, positions, head size / 2]");
    REQUIRE(x.shape[1] <= rotary.shape[1] && x.shape[1] <= MAX_SIZE,
            "there are more tokens than the model has positions");
    size_t hidden = x.shape[2], head_size = 2 * rotary.shape[2];
    REQUIRE(head_size % 8 == 0 && hidden % head_size == 0,
            "the head size must be a multiple of 8 that divides the hidden size");
    REQUIRE(takes(&m[QKV], hidden) && takes(&m[OUT], hidden) && takes(&m[UP], hidden) &&
                takes(&m[DOWN], m[UP].outputs) && m[QKV].outputs == 3 * hidden && m[OUT].outputs == hidden &&
                m[DOWN].outputs == hidden,
            "the weights do not fit the hidden size");
    const float *cos = rotary.data;
    call.all = (Sequence){x.data, mask.data, cos, cos + rotary.count / 2, NULL, x.shape[1], hidden, head_size};
    TRY(output(api, context, &x, &call.all.y));
    return run(&call, context, layer_task, x.count ? x.shape[0] : 0);
}

static const char *name(const CustomOp *op) { return op == &layer_op ? "TernaryLayer" : "TernaryLinear"; }
static const char *provider(const CustomOp *op) { return "CPUExecutionProvider"; }
static size_t input_count(const CustomOp *op) { return op == &layer_op ? LAYER_ARGUMENTS + 3 * MATRICES : 4; }
static size_t output_count(const CustomOp *op) { return 1; }
static int output_type(const CustomOp *op, size_t index) { return FLOAT32; }
static int usual(const CustomOp *op, size_t index) { return 0; } /* Required, and in the default memory. */

static int input_type(const CustomOp *op, size_t index) {
    if (op != &layer_op) return index == 1 ? UINT8 : FLOAT32;
    return index == 1 ? INT64 : index && index % 3 == 0 ? UINT8 : FLOAT32;
}

#define CUSTOM_OP(compute) { \
    .version = API_VERSION, .GetName = name, .GetExecutionProviderType = provider, \
    .GetInputType = input_type, .GetInputTypeCount = input_count, \
    .GetOutputType = output_type, .GetOutputTypeCount = output_count, \
    .GetInputCharacteristic = usual, .GetOutputCharacteristic = usual, .GetInputMemoryType = usual, \
    .CreateKernelV2 = create, .KernelComputeV2 = compute, .KernelDestroy = destroy }

static const CustomOp linear_op = CUSTOM_OP(compute_linear), layer_op = CUSTOM_OP(compute_layer);

EXPORT Status RegisterCustomOps(OrtSessionOptions *options, const ApiBase *base) {
    Api api = base->GetApi(API_VERSION);
    if (!api) return ORT(base->GetApi(1), CreateStatus)(INVALID_ARGUMENT, "the ternary ops need ONNX Runtime 1.17");
    /* Never released: its few bytes must outlive every session made with these options, and we are not told when. */
    OrtCustomOpDomain *domain;
    TRY(ORT(api, CreateCustomOpDomain)("ai.wayfinder", &domain));
    TRY(ORT(api, CustomOpDomain_Add)(domain, &linear_op));
    TRY(ORT(api, CustomOpDomain_Add)(domain, &layer_op));
    return ORT(api, AddCustomOpDomain)(options, domain);
}
