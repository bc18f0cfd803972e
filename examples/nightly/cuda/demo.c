#include <Python.h>

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "demo_cuda", NULL, -1};

PyMODINIT_FUNC PyInit_demo_cuda(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "VARIANT", VARIANT) < 0) {
        Py_CLEAR(module);
    }
    return module;
}
