/* minimpi: MPI on deskgrid. The types, constants and functions of the MPI 5.0 standard ABI, for C89
 * and later, and C++. */
#ifndef MINIMPI_MPI_H
#define MINIMPI_MPI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef intptr_t MPI_Aint;
typedef int64_t MPI_Offset;
typedef int64_t MPI_Count;

typedef struct {
    int MPI_SOURCE;
    int MPI_TAG;
    int MPI_ERROR;
    int MPI_internal[5];
} MPI_Status;

typedef struct MPI_ABI_Comm *MPI_Comm;
typedef struct MPI_ABI_Datatype *MPI_Datatype;
typedef struct MPI_ABI_Errhandler *MPI_Errhandler;
typedef struct MPI_ABI_File *MPI_File;
typedef struct MPI_ABI_Group *MPI_Group;
typedef struct MPI_ABI_Info *MPI_Info;
typedef struct MPI_ABI_Message *MPI_Message;
typedef struct MPI_ABI_Op *MPI_Op;
typedef struct MPI_ABI_Request *MPI_Request;
typedef struct MPI_ABI_Session *MPI_Session;
typedef struct MPI_ABI_Win *MPI_Win;
typedef struct MPI_ABI_T_enum *MPI_T_enum;
typedef struct MPI_ABI_T_cvar_handle *MPI_T_cvar_handle;
typedef struct MPI_ABI_T_pvar_handle *MPI_T_pvar_handle;
typedef struct MPI_ABI_T_pvar_session *MPI_T_pvar_session;
typedef struct MPI_ABI_T_event_registration *MPI_T_event_registration;
typedef struct MPI_ABI_T_event_instance *MPI_T_event_instance;

typedef enum MPI_T_cb_safety {
    MPI_T_CB_REQUIRE_NONE = 0,
    MPI_T_CB_REQUIRE_MPI_RESTRICTED = 3,
    MPI_T_CB_REQUIRE_THREAD_SAFE = 15,
    MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE = 63
} MPI_T_cb_safety;

typedef enum MPI_T_source_order {
    MPI_T_SOURCE_ORDERED = 1,
    MPI_T_SOURCE_UNORDERED = 2
} MPI_T_source_order;

/* Callbacks */
typedef void MPI_User_function(void *in, void *inout, int *len, MPI_Datatype *datatype);
typedef void MPI_User_function_c(void *in, void *inout, MPI_Count *len, MPI_Datatype *datatype);
typedef int MPI_Grequest_query_function(void *state, MPI_Status *status);
typedef int MPI_Grequest_free_function(void *state);
typedef int MPI_Grequest_cancel_function(void *state, int complete);
typedef int MPI_Copy_function(MPI_Comm comm, int keyval, void *state, void *in, void *out,
                              int *flag);
typedef int MPI_Delete_function(MPI_Comm comm, int keyval, void *value, void *state);
typedef MPI_Copy_function MPI_Comm_copy_attr_function;
typedef MPI_Delete_function MPI_Comm_delete_attr_function;
typedef int MPI_Type_copy_attr_function(MPI_Datatype datatype, int keyval, void *state, void *in,
                                        void *out, int *flag);
typedef int MPI_Type_delete_attr_function(MPI_Datatype datatype, int keyval, void *value,
                                          void *state);
typedef int MPI_Win_copy_attr_function(MPI_Win win, int keyval, void *state, void *in, void *out,
                                       int *flag);
typedef int MPI_Win_delete_attr_function(MPI_Win win, int keyval, void *value, void *state);
typedef int MPI_Datarep_extent_function(MPI_Datatype datatype, MPI_Aint *extent, void *state);
typedef int MPI_Datarep_conversion_function(void *userbuf, MPI_Datatype datatype, int count,
                                            void *filebuf, MPI_Offset position, void *state);
typedef int MPI_Datarep_conversion_function_c(void *userbuf, MPI_Datatype datatype, MPI_Count count,
                                              void *filebuf, MPI_Offset position, void *state);
typedef void MPI_Comm_errhandler_function(MPI_Comm *comm, int *errorcode, ...);
typedef void MPI_File_errhandler_function(MPI_File *file, int *errorcode, ...);
typedef void MPI_Win_errhandler_function(MPI_Win *win, int *errorcode, ...);
typedef void MPI_Session_errhandler_function(MPI_Session *session, int *errorcode, ...);
typedef MPI_Comm_errhandler_function MPI_Comm_errhandler_fn;
typedef MPI_File_errhandler_function MPI_File_errhandler_fn;
typedef MPI_Win_errhandler_function MPI_Win_errhandler_fn;
typedef MPI_Session_errhandler_function MPI_Session_errhandler_fn;
typedef void MPI_T_event_cb_function(MPI_T_event_instance instance,
                                     MPI_T_event_registration registration, MPI_T_cb_safety safety,
                                     void *data);
typedef void MPI_T_event_free_cb_function(MPI_T_event_registration registration,
                                          MPI_T_cb_safety safety, void *data);
typedef void MPI_T_event_dropped_cb_function(MPI_Count count, MPI_T_event_registration registration,
                                             int source_index, MPI_T_cb_safety safety, void *data);

/* Versions of the standard and of its ABI */
#define MPI_VERSION 5
#define MPI_SUBVERSION 0
#define MPI_ABI_VERSION 1
#define MPI_ABI_SUBVERSION 0

/* Operations */
#define MPI_OP_NULL ((MPI_Op)0x20)
#define MPI_SUM ((MPI_Op)0x21)
#define MPI_MIN ((MPI_Op)0x22)
#define MPI_MAX ((MPI_Op)0x23)
#define MPI_PROD ((MPI_Op)0x24)
#define MPI_BAND ((MPI_Op)0x28)
#define MPI_BOR ((MPI_Op)0x29)
#define MPI_BXOR ((MPI_Op)0x2a)
#define MPI_LAND ((MPI_Op)0x30)
#define MPI_LOR ((MPI_Op)0x31)
#define MPI_LXOR ((MPI_Op)0x32)
#define MPI_MINLOC ((MPI_Op)0x38)
#define MPI_MAXLOC ((MPI_Op)0x39)
#define MPI_REPLACE ((MPI_Op)0x3c)
#define MPI_NO_OP ((MPI_Op)0x3d)

/* Other predefined handles */
#define MPI_COMM_NULL ((MPI_Comm)0x100)
#define MPI_COMM_WORLD ((MPI_Comm)0x101)
#define MPI_COMM_SELF ((MPI_Comm)0x102)
#define MPI_GROUP_NULL ((MPI_Group)0x108)
#define MPI_GROUP_EMPTY ((MPI_Group)0x109)
#define MPI_WIN_NULL ((MPI_Win)0x110)
#define MPI_FILE_NULL ((MPI_File)0x118)
#define MPI_SESSION_NULL ((MPI_Session)0x120)
#define MPI_MESSAGE_NULL ((MPI_Message)0x128)
#define MPI_MESSAGE_NO_PROC ((MPI_Message)0x129)
#define MPI_INFO_NULL ((MPI_Info)0x130)
#define MPI_INFO_ENV ((MPI_Info)0x131)
#define MPI_ERRHANDLER_NULL ((MPI_Errhandler)0x140)
#define MPI_ERRORS_ARE_FATAL ((MPI_Errhandler)0x141)
#define MPI_ERRORS_ABORT ((MPI_Errhandler)0x142)
#define MPI_ERRORS_RETURN ((MPI_Errhandler)0x143)
#define MPI_REQUEST_NULL ((MPI_Request)0x180)

/* Datatypes */
#define MPI_DATATYPE_NULL ((MPI_Datatype)0x200)
#define MPI_AINT ((MPI_Datatype)0x201)
#define MPI_COUNT ((MPI_Datatype)0x202)
#define MPI_OFFSET ((MPI_Datatype)0x203)
#define MPI_PACKED ((MPI_Datatype)0x207)
#define MPI_SHORT ((MPI_Datatype)0x208)
#define MPI_INT ((MPI_Datatype)0x209)
#define MPI_LONG ((MPI_Datatype)0x20a)
#define MPI_LONG_LONG ((MPI_Datatype)0x20b)
#define MPI_LONG_LONG_INT ((MPI_Datatype)0x20b)
#define MPI_UNSIGNED_SHORT ((MPI_Datatype)0x20c)
#define MPI_UNSIGNED ((MPI_Datatype)0x20d)
#define MPI_UNSIGNED_LONG ((MPI_Datatype)0x20e)
#define MPI_UNSIGNED_LONG_LONG ((MPI_Datatype)0x20f)
#define MPI_FLOAT ((MPI_Datatype)0x210)
#define MPI_C_FLOAT_COMPLEX ((MPI_Datatype)0x212)
#define MPI_C_COMPLEX ((MPI_Datatype)0x212)
#define MPI_CXX_FLOAT_COMPLEX ((MPI_Datatype)0x213)
#define MPI_DOUBLE ((MPI_Datatype)0x214)
#define MPI_C_DOUBLE_COMPLEX ((MPI_Datatype)0x216)
#define MPI_CXX_DOUBLE_COMPLEX ((MPI_Datatype)0x217)
#define MPI_LOGICAL ((MPI_Datatype)0x218)
#define MPI_INTEGER ((MPI_Datatype)0x219)
#define MPI_REAL ((MPI_Datatype)0x21a)
#define MPI_COMPLEX ((MPI_Datatype)0x21b)
#define MPI_DOUBLE_PRECISION ((MPI_Datatype)0x21c)
#define MPI_DOUBLE_COMPLEX ((MPI_Datatype)0x21d)
#define MPI_CHARACTER ((MPI_Datatype)0x21e)
#define MPI_LONG_DOUBLE ((MPI_Datatype)0x220)
#define MPI_C_LONG_DOUBLE_COMPLEX ((MPI_Datatype)0x224)
#define MPI_CXX_LONG_DOUBLE_COMPLEX ((MPI_Datatype)0x225)
#define MPI_FLOAT_INT ((MPI_Datatype)0x228)
#define MPI_DOUBLE_INT ((MPI_Datatype)0x229)
#define MPI_LONG_INT ((MPI_Datatype)0x22a)
#define MPI_2INT ((MPI_Datatype)0x22b)
#define MPI_SHORT_INT ((MPI_Datatype)0x22c)
#define MPI_LONG_DOUBLE_INT ((MPI_Datatype)0x22d)
#define MPI_2REAL ((MPI_Datatype)0x230)
#define MPI_2DOUBLE_PRECISION ((MPI_Datatype)0x231)
#define MPI_2INTEGER ((MPI_Datatype)0x232)
#define MPI_C_BOOL ((MPI_Datatype)0x238)
#define MPI_CXX_BOOL ((MPI_Datatype)0x239)
#define MPI_WCHAR ((MPI_Datatype)0x23c)
#define MPI_INT8_T ((MPI_Datatype)0x240)
#define MPI_UINT8_T ((MPI_Datatype)0x241)
#define MPI_CHAR ((MPI_Datatype)0x243)
#define MPI_SIGNED_CHAR ((MPI_Datatype)0x244)
#define MPI_UNSIGNED_CHAR ((MPI_Datatype)0x245)
#define MPI_BYTE ((MPI_Datatype)0x247)
#define MPI_INT16_T ((MPI_Datatype)0x248)
#define MPI_UINT16_T ((MPI_Datatype)0x249)
#define MPI_INT32_T ((MPI_Datatype)0x250)
#define MPI_UINT32_T ((MPI_Datatype)0x251)
#define MPI_INT64_T ((MPI_Datatype)0x258)
#define MPI_UINT64_T ((MPI_Datatype)0x259)
#define MPI_LOGICAL1 ((MPI_Datatype)0x2c0)
#define MPI_INTEGER1 ((MPI_Datatype)0x2c1)
#define MPI_LOGICAL2 ((MPI_Datatype)0x2c8)
#define MPI_INTEGER2 ((MPI_Datatype)0x2c9)
#define MPI_REAL2 ((MPI_Datatype)0x2ca)
#define MPI_LOGICAL4 ((MPI_Datatype)0x2d0)
#define MPI_INTEGER4 ((MPI_Datatype)0x2d1)
#define MPI_REAL4 ((MPI_Datatype)0x2d2)
#define MPI_COMPLEX4 ((MPI_Datatype)0x2d3)
#define MPI_LOGICAL8 ((MPI_Datatype)0x2d8)
#define MPI_INTEGER8 ((MPI_Datatype)0x2d9)
#define MPI_REAL8 ((MPI_Datatype)0x2da)
#define MPI_COMPLEX8 ((MPI_Datatype)0x2db)
#define MPI_LOGICAL16 ((MPI_Datatype)0x2e0)
#define MPI_INTEGER16 ((MPI_Datatype)0x2e1)
#define MPI_REAL16 ((MPI_Datatype)0x2e2)
#define MPI_COMPLEX16 ((MPI_Datatype)0x2e3)
#define MPI_COMPLEX32 ((MPI_Datatype)0x2eb)

/* A status as Fortran sees it */
enum {
    MPI_F_STATUS_SIZE = 8,
    MPI_F_SOURCE = 0,
    MPI_F_TAG = 1,
    MPI_F_ERROR = 2
};

/* Error classes */
enum {
    MPI_SUCCESS = 0,
    MPI_ERR_BUFFER = 1,
    MPI_ERR_COUNT = 2,
    MPI_ERR_TYPE = 3,
    MPI_ERR_TAG = 4,
    MPI_ERR_COMM = 5,
    MPI_ERR_RANK = 6,
    MPI_ERR_REQUEST = 7,
    MPI_ERR_ROOT = 8,
    MPI_ERR_GROUP = 9,
    MPI_ERR_OP = 10,
    MPI_ERR_TOPOLOGY = 11,
    MPI_ERR_DIMS = 12,
    MPI_ERR_ARG = 13,
    MPI_ERR_UNKNOWN = 14,
    MPI_ERR_TRUNCATE = 15,
    MPI_ERR_OTHER = 16,
    MPI_ERR_INTERN = 17,
    MPI_ERR_PENDING = 18,
    MPI_ERR_IN_STATUS = 19,
    MPI_ERR_ACCESS = 20,
    MPI_ERR_AMODE = 21,
    MPI_ERR_ASSERT = 22,
    MPI_ERR_BAD_FILE = 23,
    MPI_ERR_BASE = 24
};
#define MPI_ERR_CONVERSION 25
enum {
    MPI_ERR_DISP = 26,
    MPI_ERR_DUP_DATAREP = 27,
    MPI_ERR_FILE_EXISTS = 28,
    MPI_ERR_FILE_IN_USE = 29,
    MPI_ERR_FILE = 30,
    MPI_ERR_INFO_KEY = 31,
    MPI_ERR_INFO_NOKEY = 32,
    MPI_ERR_INFO_VALUE = 33,
    MPI_ERR_INFO = 34,
    MPI_ERR_IO = 35,
    MPI_ERR_KEYVAL = 36,
    MPI_ERR_LOCKTYPE = 37,
    MPI_ERR_NAME = 38,
    MPI_ERR_NO_MEM = 39,
    MPI_ERR_NOT_SAME = 40,
    MPI_ERR_NO_SPACE = 41,
    MPI_ERR_NO_SUCH_FILE = 42,
    MPI_ERR_PORT = 43,
    MPI_ERR_QUOTA = 44,
    MPI_ERR_READ_ONLY = 45,
    MPI_ERR_RMA_ATTACH = 46,
    MPI_ERR_RMA_CONFLICT = 47,
    MPI_ERR_RMA_RANGE = 48,
    MPI_ERR_RMA_SHARED = 49,
    MPI_ERR_RMA_SYNC = 50,
    MPI_ERR_SERVICE = 51,
    MPI_ERR_SIZE = 52,
    MPI_ERR_SPAWN = 53,
    MPI_ERR_UNSUPPORTED_DATAREP = 54,
    MPI_ERR_UNSUPPORTED_OPERATION = 55,
    MPI_ERR_WIN = 56,
    MPI_ERR_RMA_FLAVOR = 57,
    MPI_ERR_PROC_ABORTED = 58,
    MPI_ERR_VALUE_TOO_LARGE = 59,
    MPI_ERR_SESSION = 60,
    MPI_ERR_ERRHANDLER = 61,
    MPI_ERR_ABI = 62,
    MPI_T_ERR_CANNOT_INIT = 1001,
    MPI_T_ERR_NOT_ACCESSIBLE = 1002,
    MPI_T_ERR_NOT_INITIALIZED = 1003,
    MPI_T_ERR_NOT_SUPPORTED = 1004,
    MPI_T_ERR_MEMORY = 1005,
    MPI_T_ERR_INVALID = 1006,
    MPI_T_ERR_INVALID_INDEX = 1007,
    MPI_T_ERR_INVALID_ITEM = 1008,
    MPI_T_ERR_INVALID_SESSION = 1009,
    MPI_T_ERR_INVALID_HANDLE = 1010,
    MPI_T_ERR_INVALID_NAME = 1011,
    MPI_T_ERR_OUT_OF_HANDLES = 1012,
    MPI_T_ERR_OUT_OF_SESSIONS = 1013,
    MPI_T_ERR_CVAR_SET_NOT_NOW = 1014,
    MPI_T_ERR_CVAR_SET_NEVER = 1015,
    MPI_T_ERR_PVAR_NO_WRITE = 1016,
    MPI_T_ERR_PVAR_NO_STARTSTOP = 1017,
    MPI_T_ERR_PVAR_NO_ATOMIC = 1018,
    MPI_ERR_LASTCODE = 16383
};

/* Special addresses */
#define MPI_BOTTOM ((void *)0)
#define MPI_IN_PLACE ((void *)1)
#define MPI_BUFFER_AUTOMATIC ((void *)2)
#define MPI_ARGV_NULL ((char **)0)
#define MPI_ARGVS_NULL ((char ***)0)
#define MPI_ERRCODES_IGNORE ((int *)0)
#define MPI_STATUS_IGNORE ((MPI_Status *)0)
#define MPI_STATUSES_IGNORE ((MPI_Status *)0)
#define MPI_UNWEIGHTED ((int *)10)
#define MPI_WEIGHTS_EMPTY ((int *)11)

/* Sizes */
#define MPI_MAX_DATAREP_STRING 128
#define MPI_MAX_ERROR_STRING 512
#define MPI_MAX_INFO_KEY 256
#define MPI_MAX_INFO_VAL 1024
#define MPI_MAX_LIBRARY_VERSION_STRING 8192
#define MPI_MAX_OBJECT_NAME 128
#define MPI_MAX_PORT_NAME 1024
#define MPI_MAX_PROCESSOR_NAME 256
#define MPI_MAX_STRINGTAG_LEN 1024
#define MPI_MAX_PSET_NAME_LEN 1024
#define MPI_BSEND_OVERHEAD 512

/* Modes of files and windows */
enum {
    MPI_MODE_APPEND = 1,
    MPI_MODE_CREATE = 2,
    MPI_MODE_DELETE_ON_CLOSE = 4,
    MPI_MODE_EXCL = 8,
    MPI_MODE_RDONLY = 16,
    MPI_MODE_RDWR = 32,
    MPI_MODE_SEQUENTIAL = 64,
    MPI_MODE_UNIQUE_OPEN = 128,
    MPI_MODE_WRONLY = 256,
    MPI_MODE_NOCHECK = 1024,
    MPI_MODE_NOPRECEDE = 2048,
    MPI_MODE_NOPUT = 4096,
    MPI_MODE_NOSTORE = 8192,
    MPI_MODE_NOSUCCEED = 16384
};

/* Special ranks, tags and results */
enum {
    MPI_ANY_SOURCE = -1,
    MPI_ANY_TAG = -2,
    MPI_PROC_NULL = -3,
    MPI_ROOT = -4,
    MPI_UNDEFINED = -32766
};

/* Thread levels */
enum {
    MPI_THREAD_SINGLE = 0,
    MPI_THREAD_FUNNELED = 1024,
    MPI_THREAD_SERIALIZED = 2048,
    MPI_THREAD_MULTIPLE = 4096
};

/* Making and decoding datatypes */
enum {
    MPI_ORDER_C = 12,
    MPI_ORDER_FORTRAN = 15,
    MPI_DISTRIBUTE_NONE = 16,
    MPI_DISTRIBUTE_BLOCK = 17,
    MPI_DISTRIBUTE_CYCLIC = 18,
    MPI_DISTRIBUTE_DFLT_DARG = 19,
    MPI_COMBINER_NAMED = 101,
    MPI_COMBINER_DUP = 102,
    MPI_COMBINER_CONTIGUOUS = 103,
    MPI_COMBINER_VECTOR = 104,
    MPI_COMBINER_HVECTOR = 105,
    MPI_COMBINER_INDEXED = 106,
    MPI_COMBINER_HINDEXED = 107,
    MPI_COMBINER_INDEXED_BLOCK = 108,
    MPI_COMBINER_HINDEXED_BLOCK = 109,
    MPI_COMBINER_STRUCT = 110,
    MPI_COMBINER_SUBARRAY = 111,
    MPI_COMBINER_DARRAY = 112,
    MPI_COMBINER_F90_REAL = 113,
    MPI_COMBINER_F90_COMPLEX = 114,
    MPI_COMBINER_F90_INTEGER = 115,
    MPI_COMBINER_RESIZED = 116,
    MPI_COMBINER_VALUE_INDEX = 117,
    MPIX_TYPECLASS_LOGICAL = 191,
    MPI_TYPECLASS_INTEGER = 192,
    MPI_TYPECLASS_REAL = 193,
    MPI_TYPECLASS_COMPLEX = 194
};

/* Comparisons, topologies and ways to split */
enum {
    MPI_IDENT = 201,
    MPI_CONGRUENT = 202,
    MPI_SIMILAR = 203,
    MPI_UNEQUAL = 204,
    MPI_CART = 211,
    MPI_GRAPH = 212,
    MPI_DIST_GRAPH = 213,
    MPI_COMM_TYPE_SHARED = 221,
    MPI_COMM_TYPE_HW_UNGUIDED = 222,
    MPI_COMM_TYPE_HW_GUIDED = 223,
    MPI_COMM_TYPE_RESOURCE_GUIDED = 224
};

/* Windows and files */
enum {
    MPI_LOCK_EXCLUSIVE = 301,
    MPI_LOCK_SHARED = 302,
    MPI_WIN_FLAVOR_CREATE = 311,
    MPI_WIN_FLAVOR_ALLOCATE = 312,
    MPI_WIN_FLAVOR_DYNAMIC = 313,
    MPI_WIN_FLAVOR_SHARED = 314,
    MPI_WIN_UNIFIED = 321,
    MPI_WIN_SEPARATE = 322,
    MPI_SEEK_CUR = 401,
    MPI_SEEK_END = 402,
    MPI_SEEK_SET = 403
};
#define MPI_DISPLACEMENT_CURRENT ((MPI_Offset)-1)

/* Attribute keys */
enum {
    MPI_KEYVAL_INVALID = 0,
    MPI_TAG_UB = 501,
    MPI_IO = 502,
    MPI_HOST = 503,
    MPI_WTIME_IS_GLOBAL = 504,
    MPI_APPNUM = 505,
    MPI_LASTUSEDCODE = 506,
    MPI_UNIVERSE_SIZE = 507,
    MPI_WIN_BASE = 601,
    MPI_WIN_DISP_UNIT = 602,
    MPI_WIN_SIZE = 603,
    MPI_WIN_CREATE_FLAVOR = 604,
    MPI_WIN_MODEL = 605
};

/* Predefined callbacks, which are marks and cannot be called */
#define MPI_NULL_COPY_FN ((MPI_Copy_function *)0)
#define MPI_DUP_FN ((MPI_Copy_function *)1)
#define MPI_NULL_DELETE_FN ((MPI_Delete_function *)0)
#define MPI_COMM_NULL_COPY_FN ((MPI_Comm_copy_attr_function *)0)
#define MPI_COMM_DUP_FN ((MPI_Comm_copy_attr_function *)1)
#define MPI_COMM_NULL_DELETE_FN ((MPI_Comm_delete_attr_function *)0)
#define MPI_TYPE_NULL_COPY_FN ((MPI_Type_copy_attr_function *)0)
#define MPI_TYPE_DUP_FN ((MPI_Type_copy_attr_function *)1)
#define MPI_TYPE_NULL_DELETE_FN ((MPI_Type_delete_attr_function *)0)
#define MPI_WIN_NULL_COPY_FN ((MPI_Win_copy_attr_function *)0)
#define MPI_WIN_DUP_FN ((MPI_Win_copy_attr_function *)1)
#define MPI_WIN_NULL_DELETE_FN ((MPI_Win_delete_attr_function *)0)
#define MPI_CONVERSION_FN_NULL ((MPI_Datarep_conversion_function *)0)
#define MPI_CONVERSION_FN_NULL_C ((MPI_Datarep_conversion_function_c *)0)

/* The tool interface */
#define MPI_T_ENUM_NULL ((MPI_T_enum)0)
#define MPI_T_CVAR_HANDLE_NULL ((MPI_T_cvar_handle)0)
#define MPI_T_PVAR_SESSION_NULL ((MPI_T_pvar_session)0)
#define MPI_T_PVAR_HANDLE_NULL ((MPI_T_pvar_handle)0)
#define MPI_T_PVAR_ALL_HANDLES ((MPI_T_pvar_handle)1)
enum {
    MPI_T_VERBOSITY_USER_BASIC = 9,
    MPI_T_VERBOSITY_USER_DETAIL = 10,
    MPI_T_VERBOSITY_USER_ALL = 12,
    MPI_T_VERBOSITY_TUNER_BASIC = 17,
    MPI_T_VERBOSITY_TUNER_DETAIL = 18,
    MPI_T_VERBOSITY_TUNER_ALL = 20,
    MPI_T_VERBOSITY_MPIDEV_BASIC = 33,
    MPI_T_VERBOSITY_MPIDEV_DETAIL = 34,
    MPI_T_VERBOSITY_MPIDEV_ALL = 36,
    MPI_T_BIND_NO_OBJECT = 1,
    MPI_T_BIND_MPI_COMM = 2,
    MPI_T_BIND_MPI_DATATYPE = 3,
    MPI_T_BIND_MPI_ERRHANDLER = 4,
    MPI_T_BIND_MPI_FILE = 5,
    MPI_T_BIND_MPI_GROUP = 6,
    MPI_T_BIND_MPI_OP = 7,
    MPI_T_BIND_MPI_REQUEST = 8,
    MPI_T_BIND_MPI_WIN = 9,
    MPI_T_BIND_MPI_MESSAGE = 10,
    MPI_T_BIND_MPI_INFO = 11,
    MPI_T_BIND_MPI_SESSION = 12,
    MPI_T_SCOPE_CONSTANT = 1,
    MPI_T_SCOPE_READONLY = 2,
    MPI_T_SCOPE_LOCAL = 3,
    MPI_T_SCOPE_GROUP = 4,
    MPI_T_SCOPE_GROUP_EQ = 5,
    MPI_T_SCOPE_ALL = 6,
    MPI_T_SCOPE_ALL_EQ = 7,
    MPI_T_PVAR_CLASS_STATE = 1,
    MPI_T_PVAR_CLASS_LEVEL = 2,
    MPI_T_PVAR_CLASS_SIZE = 3,
    MPI_T_PVAR_CLASS_PERCENTAGE = 4,
    MPI_T_PVAR_CLASS_HIGHWATERMARK = 5,
    MPI_T_PVAR_CLASS_LOWWATERMARK = 6,
    MPI_T_PVAR_CLASS_COUNTER = 7,
    MPI_T_PVAR_CLASS_AGGREGATE = 8,
    MPI_T_PVAR_CLASS_TIMER = 9,
    MPI_T_PVAR_CLASS_GENERIC = 10
};

/* Each function has two names: a profiler may define MPI_Name itself, and call PMPI_Name. */
#define MINIMPI_DECLARE(result, name, parameters) \
    result MPI_##name parameters;                 \
    result PMPI_##name parameters

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* Start, end and surroundings */
MINIMPI_DECLARE(int, Abi_get_fortran_info, (MPI_Info * info));
MINIMPI_DECLARE(int, Abi_get_info, (MPI_Info * info));
MINIMPI_DECLARE(int, Abi_get_version, (int *abi_major, int *abi_minor));
MINIMPI_DECLARE(int, Abort, (MPI_Comm comm, int errorcode));
MINIMPI_DECLARE(int, Alloc_mem, (MPI_Aint size, MPI_Info info, void *baseptr));
MINIMPI_DECLARE(int, Finalize, (void));
MINIMPI_DECLARE(int, Finalized, (int *flag));
MINIMPI_DECLARE(int, Free_mem, (void *base));
MINIMPI_DECLARE(int, Get_library_version, (char *version, int *resultlen));
MINIMPI_DECLARE(int, Get_processor_name, (char *name, int *resultlen));
MINIMPI_DECLARE(int, Get_version, (int *version, int *subversion));
MINIMPI_DECLARE(int, Init, (int *argc, char ***argv));
MINIMPI_DECLARE(int, Init_thread, (int *argc, char ***argv, int required, int *provided));
MINIMPI_DECLARE(int, Initialized, (int *flag));
MINIMPI_DECLARE(int, Is_thread_main, (int *flag));
MINIMPI_DECLARE(int, Pcontrol, (int level, ...));
MINIMPI_DECLARE(int, Query_thread, (int *provided));
MINIMPI_DECLARE(double, Wtick, (void));
MINIMPI_DECLARE(double, Wtime, (void));

/* Errors */
MINIMPI_DECLARE(int, Add_error_class, (int *errorclass));
MINIMPI_DECLARE(int, Add_error_code, (int errorclass, int *errorcode));
MINIMPI_DECLARE(int, Add_error_string, (int errorcode, const char *string));
MINIMPI_DECLARE(int, Comm_call_errhandler, (MPI_Comm comm, int errorcode));
MINIMPI_DECLARE(int, Comm_create_errhandler,
                (MPI_Comm_errhandler_function * comm_errhandler_fn, MPI_Errhandler *errhandler));
MINIMPI_DECLARE(int, Comm_get_errhandler, (MPI_Comm comm, MPI_Errhandler *errhandler));
MINIMPI_DECLARE(int, Comm_set_errhandler, (MPI_Comm comm, MPI_Errhandler errhandler));
MINIMPI_DECLARE(int, Errhandler_free, (MPI_Errhandler * errhandler));
MINIMPI_DECLARE(int, Error_class, (int errorcode, int *errorclass));
MINIMPI_DECLARE(int, Error_string, (int errorcode, char *string, int *resultlen));
MINIMPI_DECLARE(int, File_get_errhandler, (MPI_File file, MPI_Errhandler *errhandler));
MINIMPI_DECLARE(int, File_set_errhandler, (MPI_File file, MPI_Errhandler errhandler));
MINIMPI_DECLARE(int, Remove_error_class, (int errorclass));
MINIMPI_DECLARE(int, Remove_error_code, (int errorcode));
MINIMPI_DECLARE(int, Remove_error_string, (int errorcode));

/* Buffers for sends */
MINIMPI_DECLARE(int, Buffer_attach, (void *buffer, int size));
MINIMPI_DECLARE(int, Buffer_attach_c, (void *buffer, MPI_Count size));
MINIMPI_DECLARE(int, Buffer_detach, (void *buffer_addr, int *size));
MINIMPI_DECLARE(int, Buffer_detach_c, (void *buffer_addr, MPI_Count *size));
MINIMPI_DECLARE(int, Buffer_flush, (void));
MINIMPI_DECLARE(int, Buffer_iflush, (MPI_Request * request));
MINIMPI_DECLARE(int, Comm_attach_buffer, (MPI_Comm comm, void *buffer, int size));
MINIMPI_DECLARE(int, Comm_attach_buffer_c, (MPI_Comm comm, void *buffer, MPI_Count size));
MINIMPI_DECLARE(int, Comm_detach_buffer, (MPI_Comm comm, void *buffer_addr, int *size));
MINIMPI_DECLARE(int, Comm_detach_buffer_c, (MPI_Comm comm, void *buffer_addr, MPI_Count *size));
MINIMPI_DECLARE(int, Comm_flush_buffer, (MPI_Comm comm));
MINIMPI_DECLARE(int, Comm_iflush_buffer, (MPI_Comm comm, MPI_Request *request));

/* Messages */
MINIMPI_DECLARE(int, Bsend,
                (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm));
MINIMPI_DECLARE(int, Bsend_c,
                (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm));
MINIMPI_DECLARE(int, Bsend_init,
                (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Bsend_init_c,
                (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Ibsend,
                (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Ibsend_c,
                (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Improbe,
                (int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
                 MPI_Status *status));
MINIMPI_DECLARE(int, Imrecv,
                (void *buf, int count, MPI_Datatype datatype, MPI_Message *message,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Imrecv_c,
                (void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Iprobe, (int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status));
MINIMPI_DECLARE(int, Irecv,
                (void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Irecv_c,
                (void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Irsend,
                (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Irsend_c,
                (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Isend,
                (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Isend_c,
                (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Isendrecv,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                 void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Isendrecv_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest,
                 int sendtag, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source,
                 int recvtag, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Isendrecv_replace,
                (void *buf, int count, MPI_Datatype datatype, int dest, int sendtag, int source,
                 int recvtag, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Isendrecv_replace_c,
                (void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int sendtag,
                 int source, int recvtag, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Issend,
                (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Issend_c,
                (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Mprobe,
                (int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status));
MINIMPI_DECLARE(int, Mrecv,
                (void *buf, int count, MPI_Datatype datatype, MPI_Message *message,
                 MPI_Status *status));
MINIMPI_DECLARE(int, Mrecv_c,
                (void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message,
                 MPI_Status *status));
MINIMPI_DECLARE(int, Probe, (int source, int tag, MPI_Comm comm, MPI_Status *status));
MINIMPI_DECLARE(int, Recv,
                (void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                 MPI_Status *status));
MINIMPI_DECLARE(int, Recv_c,
                (void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag,
                 MPI_Comm comm, MPI_Status *status));
MINIMPI_DECLARE(int, Recv_init,
                (void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Recv_init_c,
                (void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Rsend,
                (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm));
MINIMPI_DECLARE(int, Rsend_c,
                (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm));
MINIMPI_DECLARE(int, Rsend_init,
                (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Rsend_init_c,
                (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Send,
                (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm));
MINIMPI_DECLARE(int, Send_c,
                (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm));
MINIMPI_DECLARE(int, Send_init,
                (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Send_init_c,
                (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Sendrecv,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                 void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
                 MPI_Comm comm, MPI_Status *status));
MINIMPI_DECLARE(int, Sendrecv_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest,
                 int sendtag, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source,
                 int recvtag, MPI_Comm comm, MPI_Status *status));
MINIMPI_DECLARE(int, Sendrecv_replace,
                (void *buf, int count, MPI_Datatype datatype, int dest, int sendtag, int source,
                 int recvtag, MPI_Comm comm, MPI_Status *status));
MINIMPI_DECLARE(int, Sendrecv_replace_c,
                (void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int sendtag,
                 int source, int recvtag, MPI_Comm comm, MPI_Status *status));
MINIMPI_DECLARE(int, Ssend,
                (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm));
MINIMPI_DECLARE(int, Ssend_c,
                (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm));
MINIMPI_DECLARE(int, Ssend_init,
                (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Ssend_init_c,
                (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                 MPI_Comm comm, MPI_Request *request));

/* Requests */
MINIMPI_DECLARE(int, Cancel, (MPI_Request * request));
MINIMPI_DECLARE(int, Grequest_complete, (MPI_Request request));
MINIMPI_DECLARE(int, Grequest_start,
                (MPI_Grequest_query_function * query_fn, MPI_Grequest_free_function *free_fn,
                 MPI_Grequest_cancel_function *cancel_fn, void *extra_state, MPI_Request *request));
MINIMPI_DECLARE(int, Request_free, (MPI_Request * request));
MINIMPI_DECLARE(int, Request_get_status, (MPI_Request request, int *flag, MPI_Status *status));
MINIMPI_DECLARE(int, Request_get_status_all,
                (int count, const MPI_Request array_of_requests[], int *flag,
                 MPI_Status *array_of_statuses));
MINIMPI_DECLARE(int, Request_get_status_any,
                (int count, const MPI_Request array_of_requests[], int *indx, int *flag,
                 MPI_Status *status));
MINIMPI_DECLARE(int, Request_get_status_some,
                (int incount, const MPI_Request array_of_requests[], int *outcount,
                 int array_of_indices[], MPI_Status *array_of_statuses));
MINIMPI_DECLARE(int, Start, (MPI_Request * request));
MINIMPI_DECLARE(int, Startall, (int count, MPI_Request array_of_requests[]));
MINIMPI_DECLARE(int, Test, (MPI_Request * request, int *flag, MPI_Status *status));
MINIMPI_DECLARE(int, Testall,
                (int count, MPI_Request array_of_requests[], int *flag,
                 MPI_Status *array_of_statuses));
MINIMPI_DECLARE(int, Testany,
                (int count, MPI_Request array_of_requests[], int *indx, int *flag,
                 MPI_Status *status));
MINIMPI_DECLARE(int, Testsome,
                (int incount, MPI_Request array_of_requests[], int *outcount,
                 int array_of_indices[], MPI_Status *array_of_statuses));
MINIMPI_DECLARE(int, Wait, (MPI_Request * request, MPI_Status *status));
MINIMPI_DECLARE(int, Waitall,
                (int count, MPI_Request array_of_requests[], MPI_Status *array_of_statuses));
MINIMPI_DECLARE(int, Waitany,
                (int count, MPI_Request array_of_requests[], int *indx, MPI_Status *status));
MINIMPI_DECLARE(int, Waitsome,
                (int incount, MPI_Request array_of_requests[], int *outcount,
                 int array_of_indices[], MPI_Status *array_of_statuses));

/* Statuses */
MINIMPI_DECLARE(int, Get_count, (const MPI_Status *status, MPI_Datatype datatype, int *count));
MINIMPI_DECLARE(int, Get_count_c,
                (const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count));
MINIMPI_DECLARE(int, Get_elements, (const MPI_Status *status, MPI_Datatype datatype, int *count));
MINIMPI_DECLARE(int, Get_elements_c,
                (const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count));
MINIMPI_DECLARE(int, Get_elements_x,
                (const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count));
MINIMPI_DECLARE(int, Status_get_error, (const MPI_Status *status, int *error));
MINIMPI_DECLARE(int, Status_get_source, (const MPI_Status *status, int *source));
MINIMPI_DECLARE(int, Status_get_tag, (const MPI_Status *status, int *tag));
MINIMPI_DECLARE(int, Status_set_cancelled, (MPI_Status * status, int flag));
MINIMPI_DECLARE(int, Status_set_elements, (MPI_Status * status, MPI_Datatype datatype, int count));
MINIMPI_DECLARE(int, Status_set_elements_c,
                (MPI_Status * status, MPI_Datatype datatype, MPI_Count count));
MINIMPI_DECLARE(int, Status_set_elements_x,
                (MPI_Status * status, MPI_Datatype datatype, MPI_Count count));
MINIMPI_DECLARE(int, Status_set_error, (MPI_Status * status, int error));
MINIMPI_DECLARE(int, Status_set_source, (MPI_Status * status, int source));
MINIMPI_DECLARE(int, Status_set_tag, (MPI_Status * status, int tag));
MINIMPI_DECLARE(int, Test_cancelled, (const MPI_Status *status, int *flag));

/* Attributes */
MINIMPI_DECLARE(int, Attr_delete, (MPI_Comm comm, int keyval));
MINIMPI_DECLARE(int, Attr_get, (MPI_Comm comm, int keyval, void *attribute_val, int *flag));
MINIMPI_DECLARE(int, Attr_put, (MPI_Comm comm, int keyval, void *attribute_val));
MINIMPI_DECLARE(int, Comm_create_keyval,
                (MPI_Comm_copy_attr_function * comm_copy_attr_fn,
                 MPI_Comm_delete_attr_function *comm_delete_attr_fn, int *comm_keyval,
                 void *extra_state));
MINIMPI_DECLARE(int, Comm_delete_attr, (MPI_Comm comm, int comm_keyval));
MINIMPI_DECLARE(int, Comm_free_keyval, (int *comm_keyval));
MINIMPI_DECLARE(int, Comm_get_attr,
                (MPI_Comm comm, int comm_keyval, void *attribute_val, int *flag));
MINIMPI_DECLARE(int, Comm_set_attr, (MPI_Comm comm, int comm_keyval, void *attribute_val));
MINIMPI_DECLARE(int, Keyval_create,
                (MPI_Copy_function * copy_fn, MPI_Delete_function *delete_fn, int *keyval,
                 void *extra_state));
MINIMPI_DECLARE(int, Keyval_free, (int *keyval));
MINIMPI_DECLARE(int, Type_create_keyval,
                (MPI_Type_copy_attr_function * type_copy_attr_fn,
                 MPI_Type_delete_attr_function *type_delete_attr_fn, int *type_keyval,
                 void *extra_state));
MINIMPI_DECLARE(int, Type_delete_attr, (MPI_Datatype datatype, int type_keyval));
MINIMPI_DECLARE(int, Type_free_keyval, (int *type_keyval));
MINIMPI_DECLARE(int, Type_get_attr,
                (MPI_Datatype datatype, int type_keyval, void *attribute_val, int *flag));
MINIMPI_DECLARE(int, Type_set_attr, (MPI_Datatype datatype, int type_keyval, void *attribute_val));

/* Datatypes */
MINIMPI_DECLARE(MPI_Aint, Aint_add, (MPI_Aint base, MPI_Aint disp));
MINIMPI_DECLARE(MPI_Aint, Aint_diff, (MPI_Aint addr1, MPI_Aint addr2));
MINIMPI_DECLARE(int, Get_address, (const void *location, MPI_Aint *address));
MINIMPI_DECLARE(int, Type_commit, (MPI_Datatype * datatype));
MINIMPI_DECLARE(int, Type_contiguous, (int count, MPI_Datatype oldtype, MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_contiguous_c,
                (MPI_Count count, MPI_Datatype oldtype, MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_create_darray,
                (int size, int rank, int ndims, const int array_of_gsizes[],
                 const int array_of_distribs[], const int array_of_dargs[],
                 const int array_of_psizes[], int order, MPI_Datatype oldtype,
                 MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_create_darray_c,
                (int size, int rank, int ndims, const MPI_Count array_of_gsizes[],
                 const int array_of_distribs[], const int array_of_dargs[],
                 const int array_of_psizes[], int order, MPI_Datatype oldtype,
                 MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_create_f90_complex, (int p, int r, MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_create_f90_integer, (int r, MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_create_f90_real, (int p, int r, MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_create_hindexed,
                (int count, const int array_of_blocklengths[],
                 const MPI_Aint array_of_displacements[], MPI_Datatype oldtype,
                 MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_create_hindexed_block,
                (int count, int blocklength, const MPI_Aint array_of_displacements[],
                 MPI_Datatype oldtype, MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_create_hindexed_block_c,
                (MPI_Count count, MPI_Count blocklength, const MPI_Count array_of_displacements[],
                 MPI_Datatype oldtype, MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_create_hindexed_c,
                (MPI_Count count, const MPI_Count array_of_blocklengths[],
                 const MPI_Count array_of_displacements[], MPI_Datatype oldtype,
                 MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_create_hvector,
                (int count, int blocklength, MPI_Aint stride, MPI_Datatype oldtype,
                 MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_create_hvector_c,
                (MPI_Count count, MPI_Count blocklength, MPI_Count stride, MPI_Datatype oldtype,
                 MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_create_indexed_block,
                (int count, int blocklength, const int array_of_displacements[],
                 MPI_Datatype oldtype, MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_create_indexed_block_c,
                (MPI_Count count, MPI_Count blocklength, const MPI_Count array_of_displacements[],
                 MPI_Datatype oldtype, MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_create_resized,
                (MPI_Datatype oldtype, MPI_Aint lb, MPI_Aint extent, MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_create_resized_c,
                (MPI_Datatype oldtype, MPI_Count lb, MPI_Count extent, MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_create_struct,
                (int count, const int array_of_blocklengths[],
                 const MPI_Aint array_of_displacements[], const MPI_Datatype array_of_types[],
                 MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_create_struct_c,
                (MPI_Count count, const MPI_Count array_of_blocklengths[],
                 const MPI_Count array_of_displacements[], const MPI_Datatype array_of_types[],
                 MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_create_subarray,
                (int ndims, const int array_of_sizes[], const int array_of_subsizes[],
                 const int array_of_starts[], int order, MPI_Datatype oldtype,
                 MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_create_subarray_c,
                (int ndims, const MPI_Count array_of_sizes[], const MPI_Count array_of_subsizes[],
                 const MPI_Count array_of_starts[], int order, MPI_Datatype oldtype,
                 MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_dup, (MPI_Datatype oldtype, MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_free, (MPI_Datatype * datatype));
MINIMPI_DECLARE(int, Type_get_contents,
                (MPI_Datatype datatype, int max_integers, int max_addresses, int max_datatypes,
                 int array_of_integers[], MPI_Aint array_of_addresses[],
                 MPI_Datatype array_of_datatypes[]));
MINIMPI_DECLARE(int, Type_get_contents_c,
                (MPI_Datatype datatype, MPI_Count max_integers, MPI_Count max_addresses,
                 MPI_Count max_large_counts, MPI_Count max_datatypes, int array_of_integers[],
                 MPI_Aint array_of_addresses[], MPI_Count array_of_large_counts[],
                 MPI_Datatype array_of_datatypes[]));
MINIMPI_DECLARE(int, Type_get_envelope,
                (MPI_Datatype datatype, int *num_integers, int *num_addresses, int *num_datatypes,
                 int *combiner));
MINIMPI_DECLARE(int, Type_get_envelope_c,
                (MPI_Datatype datatype, MPI_Count *num_integers, MPI_Count *num_addresses,
                 MPI_Count *num_large_counts, MPI_Count *num_datatypes, int *combiner));
MINIMPI_DECLARE(int, Type_get_extent, (MPI_Datatype datatype, MPI_Aint *lb, MPI_Aint *extent));
MINIMPI_DECLARE(int, Type_get_extent_c, (MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent));
MINIMPI_DECLARE(int, Type_get_extent_x, (MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent));
MINIMPI_DECLARE(int, Type_get_name, (MPI_Datatype datatype, char *type_name, int *resultlen));
MINIMPI_DECLARE(int, Type_get_true_extent,
                (MPI_Datatype datatype, MPI_Aint *true_lb, MPI_Aint *true_extent));
MINIMPI_DECLARE(int, Type_get_true_extent_c,
                (MPI_Datatype datatype, MPI_Count *true_lb, MPI_Count *true_extent));
MINIMPI_DECLARE(int, Type_get_true_extent_x,
                (MPI_Datatype datatype, MPI_Count *true_lb, MPI_Count *true_extent));
MINIMPI_DECLARE(int, Type_get_value_index,
                (MPI_Datatype value_type, MPI_Datatype index_type, MPI_Datatype *pair_type));
MINIMPI_DECLARE(int, Type_indexed,
                (int count, const int array_of_blocklengths[], const int array_of_displacements[],
                 MPI_Datatype oldtype, MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_indexed_c,
                (MPI_Count count, const MPI_Count array_of_blocklengths[],
                 const MPI_Count array_of_displacements[], MPI_Datatype oldtype,
                 MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_match_size, (int typeclass, int size, MPI_Datatype *datatype));
MINIMPI_DECLARE(int, Type_set_name, (MPI_Datatype datatype, const char *type_name));
MINIMPI_DECLARE(int, Type_size, (MPI_Datatype datatype, int *size));
MINIMPI_DECLARE(int, Type_size_c, (MPI_Datatype datatype, MPI_Count *size));
MINIMPI_DECLARE(int, Type_size_x, (MPI_Datatype datatype, MPI_Count *size));
MINIMPI_DECLARE(int, Type_vector,
                (int count, int blocklength, int stride, MPI_Datatype oldtype,
                 MPI_Datatype *newtype));
MINIMPI_DECLARE(int, Type_vector_c,
                (MPI_Count count, MPI_Count blocklength, MPI_Count stride, MPI_Datatype oldtype,
                 MPI_Datatype *newtype));

/* Packing */
MINIMPI_DECLARE(int, Pack,
                (const void *inbuf, int incount, MPI_Datatype datatype, void *outbuf, int outsize,
                 int *position, MPI_Comm comm));
MINIMPI_DECLARE(int, Pack_c,
                (const void *inbuf, MPI_Count incount, MPI_Datatype datatype, void *outbuf,
                 MPI_Count outsize, MPI_Count *position, MPI_Comm comm));
MINIMPI_DECLARE(int, Pack_external,
                (const char *datarep, const void *inbuf, int incount, MPI_Datatype datatype,
                 void *outbuf, MPI_Aint outsize, MPI_Aint *position));
MINIMPI_DECLARE(int, Pack_external_c,
                (const char *datarep, const void *inbuf, MPI_Count incount, MPI_Datatype datatype,
                 void *outbuf, MPI_Count outsize, MPI_Count *position));
MINIMPI_DECLARE(int, Pack_external_size,
                (const char *datarep, int incount, MPI_Datatype datatype, MPI_Aint *size));
MINIMPI_DECLARE(int, Pack_external_size_c,
                (const char *datarep, MPI_Count incount, MPI_Datatype datatype, MPI_Count *size));
MINIMPI_DECLARE(int, Pack_size, (int incount, MPI_Datatype datatype, MPI_Comm comm, int *size));
MINIMPI_DECLARE(int, Pack_size_c,
                (MPI_Count incount, MPI_Datatype datatype, MPI_Comm comm, MPI_Count *size));
MINIMPI_DECLARE(int, Unpack,
                (const void *inbuf, int insize, int *position, void *outbuf, int outcount,
                 MPI_Datatype datatype, MPI_Comm comm));
MINIMPI_DECLARE(int, Unpack_c,
                (const void *inbuf, MPI_Count insize, MPI_Count *position, void *outbuf,
                 MPI_Count outcount, MPI_Datatype datatype, MPI_Comm comm));
MINIMPI_DECLARE(int, Unpack_external,
                (const char datarep[], const void *inbuf, MPI_Aint insize, MPI_Aint *position,
                 void *outbuf, int outcount, MPI_Datatype datatype));
MINIMPI_DECLARE(int, Unpack_external_c,
                (const char datarep[], const void *inbuf, MPI_Count insize, MPI_Count *position,
                 void *outbuf, MPI_Count outcount, MPI_Datatype datatype));

/* Collectives that move data */
MINIMPI_DECLARE(int, Allgather,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm));
MINIMPI_DECLARE(int, Allgather_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm));
MINIMPI_DECLARE(int, Allgather_init,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Allgather_init_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Allgatherv,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm));
MINIMPI_DECLARE(int, Allgatherv_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype,
                 MPI_Comm comm));
MINIMPI_DECLARE(int, Allgatherv_init,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm,
                 MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Allgatherv_init_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype,
                 MPI_Comm comm, MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Alltoall,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm));
MINIMPI_DECLARE(int, Alltoall_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm));
MINIMPI_DECLARE(int, Alltoall_init,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Alltoall_init_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Alltoallv,
                (const void *sendbuf, const int sendcounts[], const int sdispls[],
                 MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
                 MPI_Datatype recvtype, MPI_Comm comm));
MINIMPI_DECLARE(int, Alltoallv_c,
                (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[],
                 MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[],
                 const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm));
MINIMPI_DECLARE(int, Alltoallv_init,
                (const void *sendbuf, const int sendcounts[], const int sdispls[],
                 MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
                 MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Alltoallv_init_c,
                (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[],
                 MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[],
                 const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Alltoallw,
                (const void *sendbuf, const int sendcounts[], const int sdispls[],
                 const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                 const int rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm));
MINIMPI_DECLARE(int, Alltoallw_c,
                (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[],
                 const MPI_Datatype sendtypes[], void *recvbuf, const MPI_Count recvcounts[],
                 const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm));
MINIMPI_DECLARE(int, Alltoallw_init,
                (const void *sendbuf, const int sendcounts[], const int sdispls[],
                 const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                 const int rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Info info,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Alltoallw_init_c,
                (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[],
                 const MPI_Datatype sendtypes[], void *recvbuf, const MPI_Count recvcounts[],
                 const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm,
                 MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Barrier, (MPI_Comm comm));
MINIMPI_DECLARE(int, Barrier_init, (MPI_Comm comm, MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Bcast,
                (void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm));
MINIMPI_DECLARE(int, Bcast_c,
                (void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm));
MINIMPI_DECLARE(int, Bcast_init,
                (void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm,
                 MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Bcast_init_c,
                (void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm,
                 MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Gather,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm));
MINIMPI_DECLARE(int, Gather_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm));
MINIMPI_DECLARE(int, Gather_init,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Gather_init_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Gatherv,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 const int recvcounts[], const int displs[], MPI_Datatype recvtype, int root,
                 MPI_Comm comm));
MINIMPI_DECLARE(int, Gatherv_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype,
                 int root, MPI_Comm comm));
MINIMPI_DECLARE(int, Gatherv_init,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 const int recvcounts[], const int displs[], MPI_Datatype recvtype, int root,
                 MPI_Comm comm, MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Gatherv_init_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype,
                 int root, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Iallgather,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Iallgather_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Iallgatherv,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Iallgatherv_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Ialltoall,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Ialltoall_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Ialltoallv,
                (const void *sendbuf, const int sendcounts[], const int sdispls[],
                 MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
                 MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Ialltoallv_c,
                (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[],
                 MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[],
                 const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Ialltoallw,
                (const void *sendbuf, const int sendcounts[], const int sdispls[],
                 const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                 const int rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Ialltoallw_c,
                (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[],
                 const MPI_Datatype sendtypes[], void *recvbuf, const MPI_Count recvcounts[],
                 const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Ibarrier, (MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Ibcast,
                (void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Ibcast_c,
                (void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Igather,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Igather_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Igatherv,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 const int recvcounts[], const int displs[], MPI_Datatype recvtype, int root,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Igatherv_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype,
                 int root, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Iscatter,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Iscatter_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Iscatterv,
                (const void *sendbuf, const int sendcounts[], const int displs[],
                 MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype,
                 int root, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Iscatterv_c,
                (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint displs[],
                 MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype,
                 int root, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Scatter,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm));
MINIMPI_DECLARE(int, Scatter_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm));
MINIMPI_DECLARE(int, Scatter_init,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Scatter_init_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Scatterv,
                (const void *sendbuf, const int sendcounts[], const int displs[],
                 MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype,
                 int root, MPI_Comm comm));
MINIMPI_DECLARE(int, Scatterv_c,
                (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint displs[],
                 MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype,
                 int root, MPI_Comm comm));
MINIMPI_DECLARE(int, Scatterv_init,
                (const void *sendbuf, const int sendcounts[], const int displs[],
                 MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype,
                 int root, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Scatterv_init_c,
                (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint displs[],
                 MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype,
                 int root, MPI_Comm comm, MPI_Info info, MPI_Request *request));

/* Reductions */
MINIMPI_DECLARE(int, Allreduce,
                (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                 MPI_Comm comm));
MINIMPI_DECLARE(int, Allreduce_c,
                (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
                 MPI_Op op, MPI_Comm comm));
MINIMPI_DECLARE(int, Allreduce_init,
                (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                 MPI_Comm comm, MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Allreduce_init_c,
                (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
                 MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Exscan,
                (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                 MPI_Comm comm));
MINIMPI_DECLARE(int, Exscan_c,
                (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
                 MPI_Op op, MPI_Comm comm));
MINIMPI_DECLARE(int, Exscan_init,
                (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                 MPI_Comm comm, MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Exscan_init_c,
                (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
                 MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Iallreduce,
                (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Iallreduce_c,
                (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
                 MPI_Op op, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Iexscan,
                (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Iexscan_c,
                (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
                 MPI_Op op, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Ireduce,
                (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                 int root, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Ireduce_c,
                (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
                 MPI_Op op, int root, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Ireduce_scatter,
                (const void *sendbuf, void *recvbuf, const int recvcounts[], MPI_Datatype datatype,
                 MPI_Op op, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Ireduce_scatter_block,
                (const void *sendbuf, void *recvbuf, int recvcount, MPI_Datatype datatype,
                 MPI_Op op, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Ireduce_scatter_block_c,
                (const void *sendbuf, void *recvbuf, MPI_Count recvcount, MPI_Datatype datatype,
                 MPI_Op op, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Ireduce_scatter_c,
                (const void *sendbuf, void *recvbuf, const MPI_Count recvcounts[],
                 MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Iscan,
                (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Iscan_c,
                (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
                 MPI_Op op, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Op_commutative, (MPI_Op op, int *commute));
MINIMPI_DECLARE(int, Op_create, (MPI_User_function * user_fn, int commute, MPI_Op *op));
MINIMPI_DECLARE(int, Op_create_c, (MPI_User_function_c * user_fn, int commute, MPI_Op *op));
MINIMPI_DECLARE(int, Op_free, (MPI_Op * op));
MINIMPI_DECLARE(int, Reduce,
                (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                 int root, MPI_Comm comm));
MINIMPI_DECLARE(int, Reduce_c,
                (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
                 MPI_Op op, int root, MPI_Comm comm));
MINIMPI_DECLARE(int, Reduce_init,
                (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                 int root, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Reduce_init_c,
                (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
                 MPI_Op op, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Reduce_local,
                (const void *inbuf, void *inoutbuf, int count, MPI_Datatype datatype, MPI_Op op));
MINIMPI_DECLARE(int, Reduce_local_c,
                (const void *inbuf, void *inoutbuf, MPI_Count count, MPI_Datatype datatype,
                 MPI_Op op));
MINIMPI_DECLARE(int, Reduce_scatter,
                (const void *sendbuf, void *recvbuf, const int recvcounts[], MPI_Datatype datatype,
                 MPI_Op op, MPI_Comm comm));
MINIMPI_DECLARE(int, Reduce_scatter_block,
                (const void *sendbuf, void *recvbuf, int recvcount, MPI_Datatype datatype,
                 MPI_Op op, MPI_Comm comm));
MINIMPI_DECLARE(int, Reduce_scatter_block_c,
                (const void *sendbuf, void *recvbuf, MPI_Count recvcount, MPI_Datatype datatype,
                 MPI_Op op, MPI_Comm comm));
MINIMPI_DECLARE(int, Reduce_scatter_block_init,
                (const void *sendbuf, void *recvbuf, int recvcount, MPI_Datatype datatype,
                 MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Reduce_scatter_block_init_c,
                (const void *sendbuf, void *recvbuf, MPI_Count recvcount, MPI_Datatype datatype,
                 MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Reduce_scatter_c,
                (const void *sendbuf, void *recvbuf, const MPI_Count recvcounts[],
                 MPI_Datatype datatype, MPI_Op op, MPI_Comm comm));
MINIMPI_DECLARE(int, Reduce_scatter_init,
                (const void *sendbuf, void *recvbuf, const int recvcounts[], MPI_Datatype datatype,
                 MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Reduce_scatter_init_c,
                (const void *sendbuf, void *recvbuf, const MPI_Count recvcounts[],
                 MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, MPI_Info info,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Scan,
                (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                 MPI_Comm comm));
MINIMPI_DECLARE(int, Scan_c,
                (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
                 MPI_Op op, MPI_Comm comm));
MINIMPI_DECLARE(int, Scan_init,
                (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                 MPI_Comm comm, MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Scan_init_c,
                (const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
                 MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request));

/* Collectives among neighbours */
MINIMPI_DECLARE(int, Ineighbor_allgather,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Ineighbor_allgather_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Ineighbor_allgatherv,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Ineighbor_allgatherv_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype,
                 MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Ineighbor_alltoall,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Ineighbor_alltoall_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Ineighbor_alltoallv,
                (const void *sendbuf, const int sendcounts[], const int sdispls[],
                 MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
                 MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
MINIMPI_DECLARE(int, Ineighbor_alltoallv_c,
                (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[],
                 MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[],
                 const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Ineighbor_alltoallw,
                (const void *sendbuf, const int sendcounts[], const MPI_Aint sdispls[],
                 const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                 const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Ineighbor_alltoallw_c,
                (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[],
                 const MPI_Datatype sendtypes[], void *recvbuf, const MPI_Count recvcounts[],
                 const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Neighbor_allgather,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm));
MINIMPI_DECLARE(int, Neighbor_allgather_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm));
MINIMPI_DECLARE(int, Neighbor_allgather_init,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Neighbor_allgather_init_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Neighbor_allgatherv,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm));
MINIMPI_DECLARE(int, Neighbor_allgatherv_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype,
                 MPI_Comm comm));
MINIMPI_DECLARE(int, Neighbor_allgatherv_init,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm,
                 MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Neighbor_allgatherv_init_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype,
                 MPI_Comm comm, MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Neighbor_alltoall,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm));
MINIMPI_DECLARE(int, Neighbor_alltoall_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm));
MINIMPI_DECLARE(int, Neighbor_alltoall_init,
                (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Neighbor_alltoall_init_c,
                (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                 MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Neighbor_alltoallv,
                (const void *sendbuf, const int sendcounts[], const int sdispls[],
                 MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
                 MPI_Datatype recvtype, MPI_Comm comm));
MINIMPI_DECLARE(int, Neighbor_alltoallv_c,
                (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[],
                 MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[],
                 const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm));
MINIMPI_DECLARE(int, Neighbor_alltoallv_init,
                (const void *sendbuf, const int sendcounts[], const int sdispls[],
                 MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
                 MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Neighbor_alltoallv_init_c,
                (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[],
                 MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[],
                 const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
                 MPI_Request *request));
MINIMPI_DECLARE(int, Neighbor_alltoallw,
                (const void *sendbuf, const int sendcounts[], const MPI_Aint sdispls[],
                 const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                 const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm));
MINIMPI_DECLARE(int, Neighbor_alltoallw_c,
                (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[],
                 const MPI_Datatype sendtypes[], void *recvbuf, const MPI_Count recvcounts[],
                 const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm));
MINIMPI_DECLARE(int, Neighbor_alltoallw_init,
                (const void *sendbuf, const int sendcounts[], const MPI_Aint sdispls[],
                 const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                 const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm,
                 MPI_Info info, MPI_Request *request));
MINIMPI_DECLARE(int, Neighbor_alltoallw_init_c,
                (const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[],
                 const MPI_Datatype sendtypes[], void *recvbuf, const MPI_Count recvcounts[],
                 const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm,
                 MPI_Info info, MPI_Request *request));

/* Communicators */
MINIMPI_DECLARE(int, Comm_compare, (MPI_Comm comm1, MPI_Comm comm2, int *result));
MINIMPI_DECLARE(int, Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm *newcomm));
MINIMPI_DECLARE(int, Comm_create_from_group,
                (MPI_Group group, const char *stringtag, MPI_Info info, MPI_Errhandler errhandler,
                 MPI_Comm *newcomm));
MINIMPI_DECLARE(int, Comm_create_group,
                (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *newcomm));
MINIMPI_DECLARE(int, Comm_disconnect, (MPI_Comm * comm));
MINIMPI_DECLARE(int, Comm_dup, (MPI_Comm comm, MPI_Comm *newcomm));
MINIMPI_DECLARE(int, Comm_dup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm));
MINIMPI_DECLARE(int, Comm_free, (MPI_Comm * comm));
MINIMPI_DECLARE(int, Comm_get_info, (MPI_Comm comm, MPI_Info *info_used));
MINIMPI_DECLARE(int, Comm_get_name, (MPI_Comm comm, char *comm_name, int *resultlen));
MINIMPI_DECLARE(int, Comm_get_parent, (MPI_Comm * parent));
MINIMPI_DECLARE(int, Comm_group, (MPI_Comm comm, MPI_Group *group));
MINIMPI_DECLARE(int, Comm_idup, (MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request));
MINIMPI_DECLARE(int, Comm_idup_with_info,
                (MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm, MPI_Request *request));
MINIMPI_DECLARE(int, Comm_rank, (MPI_Comm comm, int *rank));
MINIMPI_DECLARE(int, Comm_remote_group, (MPI_Comm comm, MPI_Group *group));
MINIMPI_DECLARE(int, Comm_remote_size, (MPI_Comm comm, int *size));
MINIMPI_DECLARE(int, Comm_set_info, (MPI_Comm comm, MPI_Info info));
MINIMPI_DECLARE(int, Comm_set_name, (MPI_Comm comm, const char *comm_name));
MINIMPI_DECLARE(int, Comm_size, (MPI_Comm comm, int *size));
MINIMPI_DECLARE(int, Comm_split, (MPI_Comm comm, int color, int key, MPI_Comm *newcomm));
MINIMPI_DECLARE(int, Comm_split_type,
                (MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm *newcomm));
MINIMPI_DECLARE(int, Comm_test_inter, (MPI_Comm comm, int *flag));
MINIMPI_DECLARE(int, Intercomm_create,
                (MPI_Comm local_comm, int local_leader, MPI_Comm peer_comm, int remote_leader,
                 int tag, MPI_Comm *newintercomm));
MINIMPI_DECLARE(int, Intercomm_create_from_groups,
                (MPI_Group local_group, int local_leader, MPI_Group remote_group, int remote_leader,
                 const char *stringtag, MPI_Info info, MPI_Errhandler errhandler,
                 MPI_Comm *newintercomm));
MINIMPI_DECLARE(int, Intercomm_merge, (MPI_Comm intercomm, int high, MPI_Comm *newintracomm));

/* Groups */
MINIMPI_DECLARE(int, Group_compare, (MPI_Group group1, MPI_Group group2, int *result));
MINIMPI_DECLARE(int, Group_difference, (MPI_Group group1, MPI_Group group2, MPI_Group *newgroup));
MINIMPI_DECLARE(int, Group_excl, (MPI_Group group, int n, const int ranks[], MPI_Group *newgroup));
MINIMPI_DECLARE(int, Group_free, (MPI_Group * group));
MINIMPI_DECLARE(int, Group_incl, (MPI_Group group, int n, const int ranks[], MPI_Group *newgroup));
MINIMPI_DECLARE(int, Group_intersection, (MPI_Group group1, MPI_Group group2, MPI_Group *newgroup));
MINIMPI_DECLARE(int, Group_range_excl,
                (MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup));
MINIMPI_DECLARE(int, Group_range_incl,
                (MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup));
MINIMPI_DECLARE(int, Group_rank, (MPI_Group group, int *rank));
MINIMPI_DECLARE(int, Group_size, (MPI_Group group, int *size));
MINIMPI_DECLARE(int, Group_translate_ranks,
                (MPI_Group group1, int n, const int ranks1[], MPI_Group group2, int ranks2[]));
MINIMPI_DECLARE(int, Group_union, (MPI_Group group1, MPI_Group group2, MPI_Group *newgroup));

/* Topologies */
MINIMPI_DECLARE(int, Cart_coords, (MPI_Comm comm, int rank, int maxdims, int coords[]));
MINIMPI_DECLARE(int, Cart_create,
                (MPI_Comm comm_old, int ndims, const int dims[], const int periods[], int reorder,
                 MPI_Comm *comm_cart));
MINIMPI_DECLARE(int, Cart_get,
                (MPI_Comm comm, int maxdims, int dims[], int periods[], int coords[]));
MINIMPI_DECLARE(int, Cart_map,
                (MPI_Comm comm, int ndims, const int dims[], const int periods[], int *newrank));
MINIMPI_DECLARE(int, Cart_rank, (MPI_Comm comm, const int coords[], int *rank));
MINIMPI_DECLARE(int, Cart_shift,
                (MPI_Comm comm, int direction, int disp, int *rank_source, int *rank_dest));
MINIMPI_DECLARE(int, Cart_sub, (MPI_Comm comm, const int remain_dims[], MPI_Comm *newcomm));
MINIMPI_DECLARE(int, Cartdim_get, (MPI_Comm comm, int *ndims));
MINIMPI_DECLARE(int, Dims_create, (int nnodes, int ndims, int dims[]));
MINIMPI_DECLARE(int, Dist_graph_create,
                (MPI_Comm comm_old, int n, const int sources[], const int degrees[],
                 const int destinations[], const int *weights, MPI_Info info, int reorder,
                 MPI_Comm *comm_dist_graph));
MINIMPI_DECLARE(int, Dist_graph_create_adjacent,
                (MPI_Comm comm_old, int indegree, const int sources[], const int *sourceweights,
                 int outdegree, const int destinations[], const int *destweights, MPI_Info info,
                 int reorder, MPI_Comm *comm_dist_graph));
MINIMPI_DECLARE(int, Dist_graph_neighbors,
                (MPI_Comm comm, int maxindegree, int sources[], int *sourceweights,
                 int maxoutdegree, int destinations[], int *destweights));
MINIMPI_DECLARE(int, Dist_graph_neighbors_count,
                (MPI_Comm comm, int *indegree, int *outdegree, int *weighted));
MINIMPI_DECLARE(int, Graph_create,
                (MPI_Comm comm_old, int nnodes, const int indx[], const int edges[], int reorder,
                 MPI_Comm *comm_graph));
MINIMPI_DECLARE(int, Graph_get,
                (MPI_Comm comm, int maxindex, int maxedges, int indx[], int edges[]));
MINIMPI_DECLARE(int, Graph_map,
                (MPI_Comm comm, int nnodes, const int indx[], const int edges[], int *newrank));
MINIMPI_DECLARE(int, Graph_neighbors, (MPI_Comm comm, int rank, int maxneighbors, int neighbors[]));
MINIMPI_DECLARE(int, Graph_neighbors_count, (MPI_Comm comm, int rank, int *nneighbors));
MINIMPI_DECLARE(int, Graphdims_get, (MPI_Comm comm, int *nnodes, int *nedges));
MINIMPI_DECLARE(int, Topo_test, (MPI_Comm comm, int *status));

/* Info */
MINIMPI_DECLARE(int, Info_create, (MPI_Info * info));
MINIMPI_DECLARE(int, Info_create_env, (int argc, char *argv[], MPI_Info *info));
MINIMPI_DECLARE(int, Info_delete, (MPI_Info info, const char *key));
MINIMPI_DECLARE(int, Info_dup, (MPI_Info info, MPI_Info *newinfo));
MINIMPI_DECLARE(int, Info_free, (MPI_Info * info));
MINIMPI_DECLARE(int, Info_get,
                (MPI_Info info, const char *key, int valuelen, char *value, int *flag));
MINIMPI_DECLARE(int, Info_get_nkeys, (MPI_Info info, int *nkeys));
MINIMPI_DECLARE(int, Info_get_nthkey, (MPI_Info info, int n, char *key));
MINIMPI_DECLARE(int, Info_get_string,
                (MPI_Info info, const char *key, int *buflen, char *value, int *flag));
MINIMPI_DECLARE(int, Info_get_valuelen, (MPI_Info info, const char *key, int *valuelen, int *flag));
MINIMPI_DECLARE(int, Info_set, (MPI_Info info, const char *key, const char *value));

/* Handles as integers */
MINIMPI_DECLARE(MPI_Comm, Comm_fromint, (int comm));
MINIMPI_DECLARE(int, Comm_toint, (MPI_Comm comm));
MINIMPI_DECLARE(MPI_Errhandler, Errhandler_fromint, (int errhandler));
MINIMPI_DECLARE(int, Errhandler_toint, (MPI_Errhandler errhandler));
MINIMPI_DECLARE(MPI_File, File_fromint, (int file));
MINIMPI_DECLARE(int, File_toint, (MPI_File file));
MINIMPI_DECLARE(MPI_Group, Group_fromint, (int group));
MINIMPI_DECLARE(int, Group_toint, (MPI_Group group));
MINIMPI_DECLARE(MPI_Info, Info_fromint, (int info));
MINIMPI_DECLARE(int, Info_toint, (MPI_Info info));
MINIMPI_DECLARE(MPI_Message, Message_fromint, (int message));
MINIMPI_DECLARE(int, Message_toint, (MPI_Message message));
MINIMPI_DECLARE(MPI_Op, Op_fromint, (int op));
MINIMPI_DECLARE(int, Op_toint, (MPI_Op op));
MINIMPI_DECLARE(MPI_Request, Request_fromint, (int request));
MINIMPI_DECLARE(int, Request_toint, (MPI_Request request));
MINIMPI_DECLARE(MPI_Session, Session_fromint, (int session));
MINIMPI_DECLARE(int, Session_toint, (MPI_Session session));
MINIMPI_DECLARE(MPI_Datatype, Type_fromint, (int datatype));
MINIMPI_DECLARE(int, Type_toint, (MPI_Datatype datatype));
MINIMPI_DECLARE(MPI_Win, Win_fromint, (int win));
MINIMPI_DECLARE(int, Win_toint, (MPI_Win win));

/* The functions below link, but raise MPI_ERR_UNSUPPORTED_OPERATION. The library defines them from
 * this same table, whose second column is the communicator that gets the error, or 0. */
#if defined(__GNUC__) && !defined(MINIMPI_NO_WARNINGS)
#define MINIMPI_WARNING __attribute__((deprecated("minimpi lacks this function: calling it fails")))
#else
#define MINIMPI_WARNING
#endif
#ifndef MINIMPI_LACKS
#define MINIMPI_LACKS(name, comm, parameters) \
    MINIMPI_DECLARE(MINIMPI_WARNING int, name, parameters);
#endif

/* NOLINTBEGIN(misc-unused-parameters) */

/* Files */
MINIMPI_LACKS(File_call_errhandler, 0, (MPI_File fh, int errorcode))
MINIMPI_LACKS(File_close, 0, (MPI_File * fh))
MINIMPI_LACKS(File_create_errhandler, 0,
              (MPI_File_errhandler_function * file_errhandler_fn, MPI_Errhandler *errhandler))
MINIMPI_LACKS(File_delete, 0, (const char *filename, MPI_Info info))
MINIMPI_LACKS(File_get_amode, 0, (MPI_File fh, int *amode))
MINIMPI_LACKS(File_get_atomicity, 0, (MPI_File fh, int *flag))
MINIMPI_LACKS(File_get_byte_offset, 0, (MPI_File fh, MPI_Offset offset, MPI_Offset *disp))
MINIMPI_LACKS(File_get_group, 0, (MPI_File fh, MPI_Group *group))
MINIMPI_LACKS(File_get_info, 0, (MPI_File fh, MPI_Info *info_used))
MINIMPI_LACKS(File_get_position, 0, (MPI_File fh, MPI_Offset *offset))
MINIMPI_LACKS(File_get_position_shared, 0, (MPI_File fh, MPI_Offset *offset))
MINIMPI_LACKS(File_get_size, 0, (MPI_File fh, MPI_Offset *size))
MINIMPI_LACKS(File_get_type_extent, 0, (MPI_File fh, MPI_Datatype datatype, MPI_Aint *extent))
MINIMPI_LACKS(File_get_type_extent_c, 0, (MPI_File fh, MPI_Datatype datatype, MPI_Count *extent))
MINIMPI_LACKS(File_get_view, 0,
              (MPI_File fh, MPI_Offset *disp, MPI_Datatype *etype, MPI_Datatype *filetype,
               char *datarep))
MINIMPI_LACKS(File_iread, 0,
              (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Request *request))
MINIMPI_LACKS(File_iread_all, 0,
              (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Request *request))
MINIMPI_LACKS(File_iread_all_c, 0,
              (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype,
               MPI_Request *request))
MINIMPI_LACKS(File_iread_at, 0,
              (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype,
               MPI_Request *request))
MINIMPI_LACKS(File_iread_at_all, 0,
              (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype,
               MPI_Request *request))
MINIMPI_LACKS(File_iread_at_all_c, 0,
              (MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype,
               MPI_Request *request))
MINIMPI_LACKS(File_iread_at_c, 0,
              (MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype,
               MPI_Request *request))
MINIMPI_LACKS(File_iread_c, 0,
              (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype,
               MPI_Request *request))
MINIMPI_LACKS(File_iread_shared, 0,
              (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Request *request))
MINIMPI_LACKS(File_iread_shared_c, 0,
              (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype,
               MPI_Request *request))
MINIMPI_LACKS(File_iwrite, 0,
              (MPI_File fh, const void *buf, int count, MPI_Datatype datatype,
               MPI_Request *request))
MINIMPI_LACKS(File_iwrite_all, 0,
              (MPI_File fh, const void *buf, int count, MPI_Datatype datatype,
               MPI_Request *request))
MINIMPI_LACKS(File_iwrite_all_c, 0,
              (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
               MPI_Request *request))
MINIMPI_LACKS(File_iwrite_at, 0,
              (MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype,
               MPI_Request *request))
MINIMPI_LACKS(File_iwrite_at_all, 0,
              (MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype,
               MPI_Request *request))
MINIMPI_LACKS(File_iwrite_at_all_c, 0,
              (MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count,
               MPI_Datatype datatype, MPI_Request *request))
MINIMPI_LACKS(File_iwrite_at_c, 0,
              (MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count,
               MPI_Datatype datatype, MPI_Request *request))
MINIMPI_LACKS(File_iwrite_c, 0,
              (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
               MPI_Request *request))
MINIMPI_LACKS(File_iwrite_shared, 0,
              (MPI_File fh, const void *buf, int count, MPI_Datatype datatype,
               MPI_Request *request))
MINIMPI_LACKS(File_iwrite_shared_c, 0,
              (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
               MPI_Request *request))
MINIMPI_LACKS(File_open, comm,
              (MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh))
MINIMPI_LACKS(File_preallocate, 0, (MPI_File fh, MPI_Offset size))
MINIMPI_LACKS(File_read, 0,
              (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
MINIMPI_LACKS(File_read_all, 0,
              (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
MINIMPI_LACKS(File_read_all_begin, 0, (MPI_File fh, void *buf, int count, MPI_Datatype datatype))
MINIMPI_LACKS(File_read_all_begin_c, 0,
              (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype))
MINIMPI_LACKS(File_read_all_c, 0,
              (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status))
MINIMPI_LACKS(File_read_all_end, 0, (MPI_File fh, void *buf, MPI_Status *status))
MINIMPI_LACKS(File_read_at, 0,
              (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype,
               MPI_Status *status))
MINIMPI_LACKS(File_read_at_all, 0,
              (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype,
               MPI_Status *status))
MINIMPI_LACKS(File_read_at_all_begin, 0,
              (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype))
MINIMPI_LACKS(File_read_at_all_begin_c, 0,
              (MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype))
MINIMPI_LACKS(File_read_at_all_c, 0,
              (MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype,
               MPI_Status *status))
MINIMPI_LACKS(File_read_at_all_end, 0, (MPI_File fh, void *buf, MPI_Status *status))
MINIMPI_LACKS(File_read_at_c, 0,
              (MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype,
               MPI_Status *status))
MINIMPI_LACKS(File_read_c, 0,
              (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status))
MINIMPI_LACKS(File_read_ordered, 0,
              (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
MINIMPI_LACKS(File_read_ordered_begin, 0,
              (MPI_File fh, void *buf, int count, MPI_Datatype datatype))
MINIMPI_LACKS(File_read_ordered_begin_c, 0,
              (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype))
MINIMPI_LACKS(File_read_ordered_c, 0,
              (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status))
MINIMPI_LACKS(File_read_ordered_end, 0, (MPI_File fh, void *buf, MPI_Status *status))
MINIMPI_LACKS(File_read_shared, 0,
              (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
MINIMPI_LACKS(File_read_shared_c, 0,
              (MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status))
MINIMPI_LACKS(File_seek, 0, (MPI_File fh, MPI_Offset offset, int whence))
MINIMPI_LACKS(File_seek_shared, 0, (MPI_File fh, MPI_Offset offset, int whence))
MINIMPI_LACKS(File_set_atomicity, 0, (MPI_File fh, int flag))
MINIMPI_LACKS(File_set_info, 0, (MPI_File fh, MPI_Info info))
MINIMPI_LACKS(File_set_size, 0, (MPI_File fh, MPI_Offset size))
MINIMPI_LACKS(File_set_view, 0,
              (MPI_File fh, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype,
               const char *datarep, MPI_Info info))
MINIMPI_LACKS(File_sync, 0, (MPI_File fh))
MINIMPI_LACKS(File_write, 0,
              (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
MINIMPI_LACKS(File_write_all, 0,
              (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
MINIMPI_LACKS(File_write_all_begin, 0,
              (MPI_File fh, const void *buf, int count, MPI_Datatype datatype))
MINIMPI_LACKS(File_write_all_begin_c, 0,
              (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype))
MINIMPI_LACKS(File_write_all_c, 0,
              (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
               MPI_Status *status))
MINIMPI_LACKS(File_write_all_end, 0, (MPI_File fh, const void *buf, MPI_Status *status))
MINIMPI_LACKS(File_write_at, 0,
              (MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype,
               MPI_Status *status))
MINIMPI_LACKS(File_write_at_all, 0,
              (MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype,
               MPI_Status *status))
MINIMPI_LACKS(File_write_at_all_begin, 0,
              (MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype))
MINIMPI_LACKS(File_write_at_all_begin_c, 0,
              (MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count,
               MPI_Datatype datatype))
MINIMPI_LACKS(File_write_at_all_c, 0,
              (MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count,
               MPI_Datatype datatype, MPI_Status *status))
MINIMPI_LACKS(File_write_at_all_end, 0, (MPI_File fh, const void *buf, MPI_Status *status))
MINIMPI_LACKS(File_write_at_c, 0,
              (MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count,
               MPI_Datatype datatype, MPI_Status *status))
MINIMPI_LACKS(File_write_c, 0,
              (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
               MPI_Status *status))
MINIMPI_LACKS(File_write_ordered, 0,
              (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
MINIMPI_LACKS(File_write_ordered_begin, 0,
              (MPI_File fh, const void *buf, int count, MPI_Datatype datatype))
MINIMPI_LACKS(File_write_ordered_begin_c, 0,
              (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype))
MINIMPI_LACKS(File_write_ordered_c, 0,
              (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
               MPI_Status *status))
MINIMPI_LACKS(File_write_ordered_end, 0, (MPI_File fh, const void *buf, MPI_Status *status))
MINIMPI_LACKS(File_write_shared, 0,
              (MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
MINIMPI_LACKS(File_write_shared_c, 0,
              (MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
               MPI_Status *status))
MINIMPI_LACKS(Register_datarep, 0,
              (const char *datarep, MPI_Datarep_conversion_function *read_conversion_fn,
               MPI_Datarep_conversion_function *write_conversion_fn,
               MPI_Datarep_extent_function *dtype_file_extent_fn, void *extra_state))
MINIMPI_LACKS(Register_datarep_c, 0,
              (const char *datarep, MPI_Datarep_conversion_function_c *read_conversion_fn,
               MPI_Datarep_conversion_function_c *write_conversion_fn,
               MPI_Datarep_extent_function *dtype_file_extent_fn, void *extra_state))

/* One-sided communication */
MINIMPI_LACKS(Accumulate, 0,
              (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
               int target_rank, MPI_Aint target_disp, int target_count,
               MPI_Datatype target_datatype, MPI_Op op, MPI_Win win))
MINIMPI_LACKS(Accumulate_c, 0,
              (const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
               int target_rank, MPI_Aint target_disp, MPI_Count target_count,
               MPI_Datatype target_datatype, MPI_Op op, MPI_Win win))
MINIMPI_LACKS(Compare_and_swap, 0,
              (const void *origin_addr, const void *compare_addr, void *result_addr,
               MPI_Datatype datatype, int target_rank, MPI_Aint target_disp, MPI_Win win))
MINIMPI_LACKS(Fetch_and_op, 0,
              (const void *origin_addr, void *result_addr, MPI_Datatype datatype, int target_rank,
               MPI_Aint target_disp, MPI_Op op, MPI_Win win))
MINIMPI_LACKS(Get, 0,
              (void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
               MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win))
MINIMPI_LACKS(Get_accumulate, 0,
              (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
               void *result_addr, int result_count, MPI_Datatype result_datatype, int target_rank,
               MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Op op,
               MPI_Win win))
MINIMPI_LACKS(Get_accumulate_c, 0,
              (const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
               void *result_addr, MPI_Count result_count, MPI_Datatype result_datatype,
               int target_rank, MPI_Aint target_disp, MPI_Count target_count,
               MPI_Datatype target_datatype, MPI_Op op, MPI_Win win))
MINIMPI_LACKS(Get_c, 0,
              (void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
               int target_rank, MPI_Aint target_disp, MPI_Count target_count,
               MPI_Datatype target_datatype, MPI_Win win))
MINIMPI_LACKS(Put, 0,
              (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
               int target_rank, MPI_Aint target_disp, int target_count,
               MPI_Datatype target_datatype, MPI_Win win))
MINIMPI_LACKS(Put_c, 0,
              (const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
               int target_rank, MPI_Aint target_disp, MPI_Count target_count,
               MPI_Datatype target_datatype, MPI_Win win))
MINIMPI_LACKS(Raccumulate, 0,
              (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
               int target_rank, MPI_Aint target_disp, int target_count,
               MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request *request))
MINIMPI_LACKS(Raccumulate_c, 0,
              (const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
               int target_rank, MPI_Aint target_disp, MPI_Count target_count,
               MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request *request))
MINIMPI_LACKS(Rget, 0,
              (void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
               MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win,
               MPI_Request *request))
MINIMPI_LACKS(Rget_accumulate, 0,
              (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
               void *result_addr, int result_count, MPI_Datatype result_datatype, int target_rank,
               MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Op op,
               MPI_Win win, MPI_Request *request))
MINIMPI_LACKS(Rget_accumulate_c, 0,
              (const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
               void *result_addr, MPI_Count result_count, MPI_Datatype result_datatype,
               int target_rank, MPI_Aint target_disp, MPI_Count target_count,
               MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request *request))
MINIMPI_LACKS(Rget_c, 0,
              (void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
               int target_rank, MPI_Aint target_disp, MPI_Count target_count,
               MPI_Datatype target_datatype, MPI_Win win, MPI_Request *request))
MINIMPI_LACKS(Rput, 0,
              (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
               int target_rank, MPI_Aint target_disp, int target_count,
               MPI_Datatype target_datatype, MPI_Win win, MPI_Request *request))
MINIMPI_LACKS(Rput_c, 0,
              (const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
               int target_rank, MPI_Aint target_disp, MPI_Count target_count,
               MPI_Datatype target_datatype, MPI_Win win, MPI_Request *request))
MINIMPI_LACKS(Win_allocate, comm,
              (MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr,
               MPI_Win *win))
MINIMPI_LACKS(Win_allocate_c, comm,
              (MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr,
               MPI_Win *win))
MINIMPI_LACKS(Win_allocate_shared, comm,
              (MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr,
               MPI_Win *win))
MINIMPI_LACKS(Win_allocate_shared_c, comm,
              (MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr,
               MPI_Win *win))
MINIMPI_LACKS(Win_attach, 0, (MPI_Win win, void *base, MPI_Aint size))
MINIMPI_LACKS(Win_call_errhandler, 0, (MPI_Win win, int errorcode))
MINIMPI_LACKS(Win_complete, 0, (MPI_Win win))
MINIMPI_LACKS(Win_create, comm,
              (void *base, MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
               MPI_Win *win))
MINIMPI_LACKS(Win_create_c, comm,
              (void *base, MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm,
               MPI_Win *win))
MINIMPI_LACKS(Win_create_dynamic, comm, (MPI_Info info, MPI_Comm comm, MPI_Win *win))
MINIMPI_LACKS(Win_create_errhandler, 0,
              (MPI_Win_errhandler_function * win_errhandler_fn, MPI_Errhandler *errhandler))
MINIMPI_LACKS(Win_create_keyval, 0,
              (MPI_Win_copy_attr_function * win_copy_attr_fn,
               MPI_Win_delete_attr_function *win_delete_attr_fn, int *win_keyval,
               void *extra_state))
MINIMPI_LACKS(Win_delete_attr, 0, (MPI_Win win, int win_keyval))
MINIMPI_LACKS(Win_detach, 0, (MPI_Win win, const void *base))
MINIMPI_LACKS(Win_fence, 0, (int assert, MPI_Win win))
MINIMPI_LACKS(Win_flush, 0, (int rank, MPI_Win win))
MINIMPI_LACKS(Win_flush_all, 0, (MPI_Win win))
MINIMPI_LACKS(Win_flush_local, 0, (int rank, MPI_Win win))
MINIMPI_LACKS(Win_flush_local_all, 0, (MPI_Win win))
MINIMPI_LACKS(Win_free, 0, (MPI_Win * win))
MINIMPI_LACKS(Win_free_keyval, 0, (int *win_keyval))
MINIMPI_LACKS(Win_get_attr, 0, (MPI_Win win, int win_keyval, void *attribute_val, int *flag))
MINIMPI_LACKS(Win_get_errhandler, 0, (MPI_Win win, MPI_Errhandler *errhandler))
MINIMPI_LACKS(Win_get_group, 0, (MPI_Win win, MPI_Group *group))
MINIMPI_LACKS(Win_get_info, 0, (MPI_Win win, MPI_Info *info_used))
MINIMPI_LACKS(Win_get_name, 0, (MPI_Win win, char *win_name, int *resultlen))
MINIMPI_LACKS(Win_lock, 0, (int lock_type, int rank, int assert, MPI_Win win))
MINIMPI_LACKS(Win_lock_all, 0, (int assert, MPI_Win win))
MINIMPI_LACKS(Win_post, 0, (MPI_Group group, int assert, MPI_Win win))
MINIMPI_LACKS(Win_set_attr, 0, (MPI_Win win, int win_keyval, void *attribute_val))
MINIMPI_LACKS(Win_set_errhandler, 0, (MPI_Win win, MPI_Errhandler errhandler))
MINIMPI_LACKS(Win_set_info, 0, (MPI_Win win, MPI_Info info))
MINIMPI_LACKS(Win_set_name, 0, (MPI_Win win, const char *win_name))
MINIMPI_LACKS(Win_shared_query, 0,
              (MPI_Win win, int rank, MPI_Aint *size, int *disp_unit, void *baseptr))
MINIMPI_LACKS(Win_shared_query_c, 0,
              (MPI_Win win, int rank, MPI_Aint *size, MPI_Aint *disp_unit, void *baseptr))
MINIMPI_LACKS(Win_start, 0, (MPI_Group group, int assert, MPI_Win win))
MINIMPI_LACKS(Win_sync, 0, (MPI_Win win))
MINIMPI_LACKS(Win_test, 0, (MPI_Win win, int *flag))
MINIMPI_LACKS(Win_unlock, 0, (int rank, MPI_Win win))
MINIMPI_LACKS(Win_unlock_all, 0, (MPI_Win win))
MINIMPI_LACKS(Win_wait, 0, (MPI_Win win))

/* Starting and joining other processes */
MINIMPI_LACKS(Close_port, 0, (const char *port_name))
MINIMPI_LACKS(Comm_accept, comm,
              (const char *port_name, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *newcomm))
MINIMPI_LACKS(Comm_connect, comm,
              (const char *port_name, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *newcomm))
MINIMPI_LACKS(Comm_join, 0, (int fd, MPI_Comm *intercomm))
MINIMPI_LACKS(Comm_spawn, comm,
              (const char *command, char *argv[], int maxprocs, MPI_Info info, int root,
               MPI_Comm comm, MPI_Comm *intercomm, int array_of_errcodes[]))
MINIMPI_LACKS(Comm_spawn_multiple, comm,
              (int count, char *array_of_commands[], char **array_of_argv[],
               const int array_of_maxprocs[], const MPI_Info array_of_info[], int root,
               MPI_Comm comm, MPI_Comm *intercomm, int array_of_errcodes[]))
MINIMPI_LACKS(Lookup_name, 0, (const char *service_name, MPI_Info info, char *port_name))
MINIMPI_LACKS(Open_port, 0, (MPI_Info info, char *port_name))
MINIMPI_LACKS(Publish_name, 0, (const char *service_name, MPI_Info info, const char *port_name))
MINIMPI_LACKS(Unpublish_name, 0, (const char *service_name, MPI_Info info, const char *port_name))

/* Sessions */
MINIMPI_LACKS(Get_hw_resource_info, 0, (MPI_Info * hw_info))
MINIMPI_LACKS(Group_from_session_pset, 0,
              (MPI_Session session, const char *pset_name, MPI_Group *newgroup))
MINIMPI_LACKS(Session_attach_buffer, 0, (MPI_Session session, void *buffer, int size))
MINIMPI_LACKS(Session_attach_buffer_c, 0, (MPI_Session session, void *buffer, MPI_Count size))
MINIMPI_LACKS(Session_call_errhandler, 0, (MPI_Session session, int errorcode))
MINIMPI_LACKS(Session_create_errhandler, 0,
              (MPI_Session_errhandler_function * session_errhandler_fn, MPI_Errhandler *errhandler))
MINIMPI_LACKS(Session_detach_buffer, 0, (MPI_Session session, void *buffer_addr, int *size))
MINIMPI_LACKS(Session_detach_buffer_c, 0, (MPI_Session session, void *buffer_addr, MPI_Count *size))
MINIMPI_LACKS(Session_finalize, 0, (MPI_Session * session))
MINIMPI_LACKS(Session_flush_buffer, 0, (MPI_Session session))
MINIMPI_LACKS(Session_get_errhandler, 0, (MPI_Session session, MPI_Errhandler *errhandler))
MINIMPI_LACKS(Session_get_info, 0, (MPI_Session session, MPI_Info *info_used))
MINIMPI_LACKS(Session_get_nth_pset, 0,
              (MPI_Session session, MPI_Info info, int n, int *pset_len, char *pset_name))
MINIMPI_LACKS(Session_get_num_psets, 0, (MPI_Session session, MPI_Info info, int *npset_names))
MINIMPI_LACKS(Session_get_pset_info, 0,
              (MPI_Session session, const char *pset_name, MPI_Info *info))
MINIMPI_LACKS(Session_iflush_buffer, 0, (MPI_Session session, MPI_Request *request))
MINIMPI_LACKS(Session_init, 0, (MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session))
MINIMPI_LACKS(Session_set_errhandler, 0, (MPI_Session session, MPI_Errhandler errhandler))

/* Partitioned messages */
MINIMPI_LACKS(Parrived, 0, (MPI_Request request, int partition, int *flag))
MINIMPI_LACKS(Pready, 0, (int partition, MPI_Request request))
MINIMPI_LACKS(Pready_list, 0, (int length, const int array_of_partitions[], MPI_Request request))
MINIMPI_LACKS(Pready_range, 0, (int partition_low, int partition_high, MPI_Request request))
MINIMPI_LACKS(Precv_init, comm,
              (void *buf, int partitions, int count, MPI_Datatype datatype, int dest, int tag,
               MPI_Comm comm, MPI_Info info, MPI_Request *request))
MINIMPI_LACKS(Precv_init_c, comm,
              (void *buf, int partitions, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
               MPI_Comm comm, MPI_Info info, MPI_Request *request))
MINIMPI_LACKS(Psend_init, comm,
              (const void *buf, int partitions, int count, MPI_Datatype datatype, int dest, int tag,
               MPI_Comm comm, MPI_Info info, MPI_Request *request))
MINIMPI_LACKS(Psend_init_c, comm,
              (const void *buf, int partitions, MPI_Count count, MPI_Datatype datatype, int dest,
               int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request))

/* Fortran */
MINIMPI_LACKS(Abi_get_fortran_booleans, 0,
              (int logical_size, void *logical_true, void *logical_false, int *is_set))
MINIMPI_LACKS(Abi_set_fortran_booleans, 0,
              (int logical_size, void *logical_true, void *logical_false))
MINIMPI_LACKS(Abi_set_fortran_info, 0, (MPI_Info info))

/* The tool interface */
MINIMPI_LACKS(T_category_changed, 0, (int *update_number))
MINIMPI_LACKS(T_category_get_categories, 0, (int cat_index, int len, int indices[]))
MINIMPI_LACKS(T_category_get_cvars, 0, (int cat_index, int len, int indices[]))
MINIMPI_LACKS(T_category_get_events, 0, (int cat_index, int len, int indices[]))
MINIMPI_LACKS(T_category_get_index, 0, (const char *name, int *cat_index))
MINIMPI_LACKS(T_category_get_info, 0,
              (int cat_index, char *name, int *name_len, char *desc, int *desc_len, int *num_cvars,
               int *num_pvars, int *num_categories))
MINIMPI_LACKS(T_category_get_num, 0, (int *num_cat))
MINIMPI_LACKS(T_category_get_num_events, 0, (int cat_index, int *num_events))
MINIMPI_LACKS(T_category_get_pvars, 0, (int cat_index, int len, int indices[]))
MINIMPI_LACKS(T_cvar_get_index, 0, (const char *name, int *cvar_index))
MINIMPI_LACKS(T_cvar_get_info, 0,
              (int cvar_index, char *name, int *name_len, int *verbosity, MPI_Datatype *datatype,
               MPI_T_enum *enumtype, char *desc, int *desc_len, int *bind, int *scope))
MINIMPI_LACKS(T_cvar_get_num, 0, (int *num_cvar))
MINIMPI_LACKS(T_cvar_handle_alloc, 0,
              (int cvar_index, void *obj_handle, MPI_T_cvar_handle *handle, int *count))
MINIMPI_LACKS(T_cvar_handle_free, 0, (MPI_T_cvar_handle * handle))
MINIMPI_LACKS(T_cvar_read, 0, (MPI_T_cvar_handle handle, void *buf))
MINIMPI_LACKS(T_cvar_write, 0, (MPI_T_cvar_handle handle, const void *buf))
MINIMPI_LACKS(T_enum_get_info, 0, (MPI_T_enum enumtype, int *num, char *name, int *name_len))
MINIMPI_LACKS(T_enum_get_item, 0,
              (MPI_T_enum enumtype, int indx, int *value, char *name, int *name_len))
MINIMPI_LACKS(T_event_callback_get_info, 0,
              (MPI_T_event_registration event_registration, MPI_T_cb_safety cb_safety,
               MPI_Info *info_used))
MINIMPI_LACKS(T_event_callback_set_info, 0,
              (MPI_T_event_registration event_registration, MPI_T_cb_safety cb_safety,
               MPI_Info info))
MINIMPI_LACKS(T_event_copy, 0, (MPI_T_event_instance event_instance, void *buffer))
MINIMPI_LACKS(T_event_get_index, 0, (const char *name, int *event_index))
MINIMPI_LACKS(T_event_get_info, 0,
              (int event_index, char *name, int *name_len, int *verbosity,
               MPI_Datatype array_of_datatypes[], MPI_Aint array_of_displacements[],
               int *num_elements, MPI_T_enum *enumtype, MPI_Info *info, char *desc, int *desc_len,
               int *bind))
MINIMPI_LACKS(T_event_get_num, 0, (int *num_events))
MINIMPI_LACKS(T_event_get_source, 0, (MPI_T_event_instance event_instance, int *source_index))
MINIMPI_LACKS(T_event_get_timestamp, 0,
              (MPI_T_event_instance event_instance, MPI_Count *event_timestamp))
MINIMPI_LACKS(T_event_handle_alloc, 0,
              (int event_index, void *obj_handle, MPI_Info info,
               MPI_T_event_registration *event_registration))
MINIMPI_LACKS(T_event_handle_free, 0,
              (MPI_T_event_registration event_registration, void *user_data,
               MPI_T_event_free_cb_function free_cb_function))
MINIMPI_LACKS(T_event_handle_get_info, 0,
              (MPI_T_event_registration event_registration, MPI_Info *info_used))
MINIMPI_LACKS(T_event_handle_set_info, 0,
              (MPI_T_event_registration event_registration, MPI_Info info))
MINIMPI_LACKS(T_event_read, 0,
              (MPI_T_event_instance event_instance, int element_index, void *buffer))
MINIMPI_LACKS(T_event_register_callback, 0,
              (MPI_T_event_registration event_registration, MPI_T_cb_safety cb_safety,
               MPI_Info info, void *user_data, MPI_T_event_cb_function event_cb_function))
MINIMPI_LACKS(T_event_set_dropped_handler, 0,
              (MPI_T_event_registration event_registration,
               MPI_T_event_dropped_cb_function dropped_cb_function))
MINIMPI_LACKS(T_finalize, 0, (void))
MINIMPI_LACKS(T_init_thread, 0, (int required, int *provided))
MINIMPI_LACKS(T_pvar_get_index, 0, (const char *name, int var_class, int *pvar_index))
MINIMPI_LACKS(T_pvar_get_info, 0,
              (int pvar_index, char *name, int *name_len, int *verbosity, int *var_class,
               MPI_Datatype *datatype, MPI_T_enum *enumtype, char *desc, int *desc_len, int *bind,
               int *readonly, int *continuous, int *atomic))
MINIMPI_LACKS(T_pvar_get_num, 0, (int *num_pvar))
MINIMPI_LACKS(T_pvar_handle_alloc, 0,
              (MPI_T_pvar_session session, int pvar_index, void *obj_handle,
               MPI_T_pvar_handle *handle, int *count))
MINIMPI_LACKS(T_pvar_handle_free, 0, (MPI_T_pvar_session session, MPI_T_pvar_handle *handle))
MINIMPI_LACKS(T_pvar_read, 0, (MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf))
MINIMPI_LACKS(T_pvar_readreset, 0,
              (MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf))
MINIMPI_LACKS(T_pvar_reset, 0, (MPI_T_pvar_session session, MPI_T_pvar_handle handle))
MINIMPI_LACKS(T_pvar_session_create, 0, (MPI_T_pvar_session * session))
MINIMPI_LACKS(T_pvar_session_free, 0, (MPI_T_pvar_session * session))
MINIMPI_LACKS(T_pvar_start, 0, (MPI_T_pvar_session session, MPI_T_pvar_handle handle))
MINIMPI_LACKS(T_pvar_stop, 0, (MPI_T_pvar_session session, MPI_T_pvar_handle handle))
MINIMPI_LACKS(T_pvar_write, 0,
              (MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void *buf))
MINIMPI_LACKS(T_source_get_info, 0,
              (int source_index, char *name, int *name_len, char *desc, int *desc_len,
               MPI_T_source_order *ordering, MPI_Count *ticks_per_second, MPI_Count *max_ticks,
               MPI_Info *info))
MINIMPI_LACKS(T_source_get_num, 0, (int *num_sources))
MINIMPI_LACKS(T_source_get_timestamp, 0, (int source_index, MPI_Count *timestamp))

/* NOLINTEND(misc-unused-parameters) */
#undef MINIMPI_LACKS
#undef MINIMPI_WARNING

/* Not in the ABI, but used by programs with a Fortran interface. */
typedef int MPI_Fint;
#define MPI_Comm_c2f MPI_Comm_toint
#define MPI_Comm_f2c MPI_Comm_fromint
#define MPI_Errhandler_c2f MPI_Errhandler_toint
#define MPI_Errhandler_f2c MPI_Errhandler_fromint
#define MPI_File_c2f MPI_File_toint
#define MPI_File_f2c MPI_File_fromint
#define MPI_Group_c2f MPI_Group_toint
#define MPI_Group_f2c MPI_Group_fromint
#define MPI_Info_c2f MPI_Info_toint
#define MPI_Info_f2c MPI_Info_fromint
#define MPI_Message_c2f MPI_Message_toint
#define MPI_Message_f2c MPI_Message_fromint
#define MPI_Op_c2f MPI_Op_toint
#define MPI_Op_f2c MPI_Op_fromint
#define MPI_Request_c2f MPI_Request_toint
#define MPI_Request_f2c MPI_Request_fromint
#define MPI_Session_c2f MPI_Session_toint
#define MPI_Session_f2c MPI_Session_fromint
#define MPI_Type_c2f MPI_Type_toint
#define MPI_Type_f2c MPI_Type_fromint
#define MPI_Win_c2f MPI_Win_toint
#define MPI_Win_f2c MPI_Win_fromint

/* Removed by MPI 3 and not in the ABI, but older programs still use them. */
typedef MPI_Comm_errhandler_function MPI_Handler_function;
#define MPI_Address MPI_Get_address
#define MPI_Errhandler_create MPI_Comm_create_errhandler
#define MPI_Errhandler_get MPI_Comm_get_errhandler
#define MPI_Errhandler_set MPI_Comm_set_errhandler
#define MPI_Type_hindexed MPI_Type_create_hindexed
#define MPI_Type_hvector MPI_Type_create_hvector
#define MPI_Type_struct MPI_Type_create_struct

#ifdef __GNUC__
#define MPI_Type_extent(datatype, extent) minimpi_measure(datatype, 0, 1, extent)
#define MPI_Type_lb(datatype, displacement) minimpi_measure(datatype, 1, 0, displacement)
#define MPI_Type_ub(datatype, displacement) minimpi_measure(datatype, 1, 1, displacement)

static __inline__ int minimpi_measure(MPI_Datatype datatype, int with_lb, int with_extent,
                                      MPI_Aint *result)
{
    MPI_Aint lb = 0, extent = 0;
    const int error = MPI_Type_get_extent(datatype, &lb, result ? &extent : result);

    if (result)
        *result = with_lb * lb + with_extent * extent;
    return error;
}
#endif

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#undef MINIMPI_DECLARE

#ifdef __cplusplus
}
#endif

#endif
