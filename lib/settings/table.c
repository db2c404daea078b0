#include "settings/settings.h"

#define AT(member) offsetof(settings, member)
#define CLUSTERING(member) "clustering." #member, AT(request.clustering.member)
#define DECOMPRESSION(member) "decompression." #member, AT(request.decompression.member)
#define SEEDING(member) "seeding." #member, AT(request.seeding.member)
#define RELOADS .reloads = true
#define LIBRARY .is_for_library = true
#define ALWAYS .steps = STEP_START
#define FROM_HEADER .unset = "header", .unset_number = TPCD_UNKNOWN
#define RANGE(low, high) .least = (low), .most = (high)
#define TIME_CUT \
    RANGE(INT32_MIN, INT32_MAX), .o2_name = "tpcCutTimeBin", .o2_alias = "GPU_global.overrideTPCTimeBinCur"

#define MAX_BINS 262143.99 /* the largest float below 2^18 is the nearest to this */
#define MAX_FIELD 1e5      /* kG; any more could be taken for TPCD_UNKNOWN */

static const choice input_sockets[] = {
    {"pull", PATTERN_PIPELINE}, {"sub", PATTERN_BROADCAST}, {"pair", PATTERN_PAIR}, {0}};
static const choice output_sockets[] = {
    {"push", PATTERN_PIPELINE}, {"pub", PATTERN_BROADCAST}, {"pair", PATTERN_PAIR}, {0}};
static const choice methods[] = {{"connect", METHOD_CONNECT}, {"bind", METHOD_BIND}, {0}};
static const choice transports[] = {{"zeromq", TRANSPORT_ZEROMQ}, {"shmem", TRANSPORT_SHMEM}, {0}};
static const choice policies[] = {{"wait", WHEN_FULL_WAIT}, {"drop", WHEN_FULL_DROP}, {0}};
static const choice formats[] = {{"auto", TPCD_FORMAT_AUTO},
                                 {"dpl", TPCD_FORMAT_DPL},
                                 {"readout", TPCD_FORMAT_READOUT},
                                 {"raw", TPCD_FORMAT_RAW},
                                 {0}};
static const choice deliveries[] = {
    {"auto", GROUPS_AUTO}, {"together", GROUPS_TOGETHER}, {"apart", GROUPS_APART}, {0}};
#define PRODUCT_CHOICE(identifier, name, ...) {name, TPCD_WANT_##identifier},
static const choice products[] = {TPCD_PRODUCT_TABLE(PRODUCT_CHOICE, TPCD_SKIP_ROW, TPCD_SKIP_ROW)
                                      TPCD_PRODUCT_TABLE(TPCD_SKIP_ROW, PRODUCT_CHOICE, TPCD_SKIP_ROW){0}};
static const choice log_levels[] = {
    {"debug", LOG_DEBUG}, {"info", LOG_INFO}, {"warning", LOG_WARNING}, {"error", LOG_ERROR}, {0}};
static const choice backends[] = {{"auto", TPCD_BACKEND_AUTO},
                                  {"cpu", TPCD_BACKEND_CPU},
                                  {"cuda", TPCD_BACKEND_CUDA},
                                  {"reference", TPCD_BACKEND_REFERENCE},
                                  {0}};
static const choice instruction_sets[] = {{"auto", TPCD_ISA_AUTO},
                                          {"portable", TPCD_ISA_PORTABLE},
                                          {"avx2", TPCD_ISA_AVX2},
                                          {"avx512", TPCD_ISA_AVX512},
                                          {0}};
static const choice gain_meanings[] = {{"auto", GAIN_VALUES_AUTO},
                                       {"gains", GAIN_VALUES_GAINS},
                                       {"corrections", GAIN_VALUES_CORRECTIONS},
                                       {"gain", GAIN_VALUES_GAINS},
                                       {"correction", GAIN_VALUES_CORRECTIONS},
                                       {0}};
static const choice peak_rules[] = {
    {"whole_adc", TPCD_PEAK_WHOLE_ADC}, {"fractional_2024", TPCD_PEAK_FRACTIONAL_2024}, {0}};
static const choice edge_rules[] = {
    {"outermost", TPCD_EDGE_OUTERMOST}, {"two_pads_2024", TPCD_EDGE_TWO_PADS_2024},
    {"two_pads", TPCD_EDGE_TWO_PADS},   {"0", TPCD_EDGE_OUTERMOST}, /* O2's values */
    {"1", TPCD_EDGE_TWO_PADS},          {"false", TPCD_EDGE_OUTERMOST},
    {"true", TPCD_EDGE_TWO_PADS},       {0}};

/* A setting without a default here has the library's. */
const field settings_table[] = {
    {"input.address", AT(input.addresses), FIELD_ADDRESSES, .most = MAX_ADDRESSES,
     .initial = "tcp://127.0.0.1:5550", .help = "Where data arrive. Each address has its own socket."},
    {"input.socket", AT(input.pattern), FIELD_CHOICE, .choices = input_sockets, .initial = "pull",
     .help = "The ZeroMQ socket type."},
    {"input.method", AT(input.method), FIELD_CHOICE, .choices = methods, .initial = "connect",
     .help = "Whether tpcd connects to the address or binds it."},
    {"input.transport", AT(input.transport), FIELD_CHOICE, .choices = transports, .initial = "zeromq",
     .help = "The senders' FairMQ transport. With `shmem`, pages are read in the senders' shared memory."},
    {"input.format", AT(input_format), FIELD_CHOICE, .choices = formats, .initial = "auto",
     .help = "What the messages are: DataDistribution's DPL channel, readout's channel or bare pages. "
             "`auto` tells them apart by each message's first part."},
    {"input.groups", AT(groups), FIELD_CHOICE, .choices = deliveries, .initial = "auto",
     .help = "Whether a sender of digits, clusters or compressed clusters puts a whole frame in one "
             "message. With `apart`, each frame waits for both its data and its trigger words. `auto` "
             "learns from each run's messages which of the two holds."},
    {"input.senders", AT(senders), FIELD_NUMBER, RANGE(1, 1024), .unset = "auto", .initial = "auto",
     .help = "How many senders contribute to each frame. `auto` expects one sender for each address."},
    {"input.crus", AT(crus), FIELD_NUMBERS, LIBRARY, .steps = STEP_READ_PAGES, RANGE(0, TPCD_CRUS - 1),
     .unset = "auto", .initial = "auto",
     .help = "The CRUs that a complete frame must have. `auto` expects the CRUs seen so far in the run. "
             "Pages of other CRUs are processed too."},
    {"input.when_full", AT(input.when_full), FIELD_CHOICE, RELOADS, .choices = policies, .initial = "wait",
     .help = "What happens when the frames or bytes in flight reach their limit: `wait` stops reading, and "
             "`drop` reads on and drops whole frames."},
    {"input.queue_length", AT(queue_length), FIELD_NUMBER, RANGE(1, 100000), .initial = "1",
     .help = "The messages that ZeroMQ may hold for each sender. Raise it only if messages are small."},
    {"input.io_threads", AT(io_threads), FIELD_NUMBER, RANGE(1, MAX_IO_THREADS), .unset = "auto",
     .initial = "auto",
     .help = "The number of ZeroMQ's threads, which input and output share. Each connection is served by a "
             "single thread. `auto` starts one for each sender and each output."},

    {"output.address", AT(output.addresses), FIELD_ADDRESSES, .most = MAX_ADDRESSES,
     .initial = "tcp://127.0.0.1:5551",
     .help = "Where results go. With several addresses, frames go to each in turn."},
    {"output.socket", AT(output.pattern), FIELD_CHOICE, .choices = output_sockets, .initial = "push",
     .help = "The ZeroMQ socket type."},
    {"output.method", AT(output.method), FIELD_CHOICE, .choices = methods, .initial = "bind",
     .help = "Whether tpcd binds the address or connects to it."},
    {"output.transport", AT(output.transport), FIELD_CHOICE, .choices = transports, .initial = "zeromq",
     .help = "The consumers' FairMQ transport. With `shmem`, results go into tpcd's segment."},
    {"output.products", AT(request.products), FIELD_FLAGS, RELOADS, LIBRARY, .steps = STEP_CHOOSE_PRODUCTS,
     .may_be_idle = true, .choices = products, .initial = "clusters, triggers",
     .help = "What is published for each frame. `starts` are the start hits and the links, and `status` says "
             "what the frame lacks and which faults it has."},
    {"output.per_sector", AT(request.per_sector), FIELD_SWITCH, RELOADS, LIBRARY, .steps = STEP_LAY_OUT,
     .may_be_idle = true, .initial = "false", .help = "Publish clusters as 36 payloads instead of one."},
    {"output.when_full", AT(output.when_full), FIELD_CHOICE, RELOADS, .choices = policies, .initial = "wait",
     .help = "What happens when no consumer takes a result: `wait` keeps the result, which in the end "
             "stops the input, and `drop` drops it."},

    {"shmem.session", AT(shmem.session), FIELD_NAME, .initial = "default",
     .help = "The `--session` of tpcd's peers."},
    {"shmem.id", AT(shmem.id), FIELD_OPTIONAL, RANGE(0, UINT32_MAX), .unset = "auto", .initial = "auto",
     .help = "The peers' `--shmid`, if they have one. `auto` derives it from the session and the user."},
    {"shmem.segment", AT(shmem.segment), FIELD_NUMBER, RANGE(0, UINT16_MAX - 1), .initial = "10",
     .help = "The id of the segment for results. `tpcd replay` uses the next id."},
    {"shmem.segment_size", AT(shmem.segment_bytes), FIELD_BYTES, RANGE(1e5, 1e13), .initial = "4 GB",
     .help = "The size of that segment, which a sender takes from /dev/shm at its start."},
    {"shmem.module", AT(shmem.module_path), FIELD_PATH, .unset = "auto", .initial = "auto",
     .help = "The module for FairMQ. `auto` looks for libtpcd-fairmq.so among the system's libraries."},

    {"stats.address", AT(stats_address), FIELD_ADDRESSES, .most = 1, .unset = "off",
     .initial = "tcp://127.0.0.1:5552", .help = "A REP socket that answers the request `stats` with JSON."},
    {"stats.http", AT(http_address), FIELD_HOST_PORT, .unset = "off", .initial = DEFAULT_HTTP_ADDRESS,
     .help = "Serves the live page, /metrics, /healthz and /stats.json, read-only and to anyone who can "
             "connect."},
    {"stats.window", AT(stats_window), FIELD_SECONDS, RELOADS, RANGE(0.1, 3600), .initial = "5 s",
     .help = "The time over which rates are averaged and the verdict is judged. Keep it above the gap "
             "between frames."},

    {"control.address", AT(control_address), FIELD_IPC_ADDRESS, .unset = "off", .initial = AUTOMATIC_ADDRESS,
     .help = "The socket for `tpcd ctl`, open to the daemon's user only. `auto` puts it in the daemon's "
             "runtime folder."},

    {"log.level", AT(log_level), FIELD_CHOICE, RELOADS, ALWAYS, .choices = log_levels, .initial = "info",
     .help = "The lowest level that is logged. With `debug` the daemon adds a line for each frame."},

    {"engine.backend", AT(engine.backend), FIELD_CHOICE, LIBRARY, .choices = backends, .initial = "auto",
     .help = "The engine to use. All engines give the same bytes. `auto` logs which engine it chose and "
             "why. `cuda` never falls back to the CPU."},
    {"engine.threads", AT(engine.threads), FIELD_NUMBER, LIBRARY, RANGE(1, 1024), .unset = "auto",
     .initial = "auto",
     .help = "The number of worker threads. `auto` starts one for each core that the process may use."},
    {"engine.isa", AT(engine.isa), FIELD_CHOICE, LIBRARY, .choices = instruction_sets, .initial = "auto",
     .help = "The instructions that the `cpu` engine uses."},
    {"engine.device", AT(engine.device), FIELD_NUMBER, LIBRARY, RANGE(0, 255), .initial = "0",
     .help = "The CUDA device."},
    {"engine.near_gpu", AT(stays_near_gpu), FIELD_SWITCH, .initial = "true",
     .help = "The daemon keeps its threads and buffers on the cores and memory nearest to the CUDA device."},
    {"engine.streams", AT(engine.streams), FIELD_NUMBER, LIBRARY, RANGE(1, 32), .unset = "auto",
     .initial = "auto",
     .help = "CUDA streams, each working on its own group of sectors. `auto` is one for every 2 GB of "
             "engine.device_memory, from 4 to 8."},
    {"engine.group_bytes", AT(engine.group_bytes), FIELD_BYTES, LIBRARY, RANGE(1, 1e12), .initial = "200 MB",
     .help = "Up to 9 waiting sectors share a CUDA launch, while their input is no larger than this."},
    {"engine.device_memory", AT(engine.device_memory), FIELD_BYTES, LIBRARY, RANGE(1e6, 1e12),
     .unset = "auto", .initial = "auto",
     .help = "The most memory that tpcd allocates on the CUDA device. `auto` is half of the device's or "
             "8 GB, whichever is more, but at most 7/8 of what is free at the start."},
    {"engine.device_timeout", AT(engine.device_timeout), FIELD_SECONDS, LIBRARY, RANGE(1e-3, 3600),
     .initial = "10 s", .help = "A CUDA stream that takes longer than this over one step counts as stalled."},

    {"frame.orbits", AT(given_orbits), FIELD_NUMBER, LIBRARY, ALWAYS, RANGE(1, TPCD_MAX_ORBITS),
     .o2_name = "HBFUtils.nHBFPerTF", .unset = "auto", .initial = "auto",
     .help = "The length of a time frame in orbits: 32 since 2023, 128 before. Readout's messages state "
             "their own length. With `auto`, the data give it by their frames' spacing, their trigger bits "
             "or their extent. Where the data give no length, it is 32."},
    {"frame.first_orbit", AT(first_orbit), FIELD_OPTIONAL, LIBRARY, ALWAYS, RANGE(0, UINT32_MAX),
     .unset = "auto", .initial = "auto",
     .help = "For data that do not state their orbits. In plain raw files and bare pages, frame 1 begins at "
             "this orbit. Among files of digits, the frame with the lowest id does. `auto` finds the orbit "
             "from the pages, and takes 0 for digits."},
    {"frame.timeout", AT(frame_timeout), FIELD_SECONDS, RANGE(1e-2, 3600), .initial = "2 s",
     .help = "If no message for an unfinished frame comes for this long, the frame is processed as it is."},

    {"limits.bytes_in_flight", AT(limits.bytes_in_flight), FIELD_BYTES, RELOADS, RANGE(1e3, 1e15),
     .initial = "10 GB",
     .help = "The most bytes of input and output that the frames in flight may hold, including those in "
             "ZeroMQ's queues. One frame is always let through."},
    {"limits.frames_in_flight", AT(limits.frames_in_flight), FIELD_NUMBER, RELOADS, RANGE(1, 65536),
     .initial = "1024",
     .help = "The most frames that may be in flight: being built, being processed or waiting for a "
             "consumer."},
    {"limits.message_bytes", AT(limits.message_bytes), FIELD_BYTES, RANGE(1e3, 1e15), .initial = "5 GB",
     .help = "A message larger than this is refused. A frame of several messages is closed when it grows "
             "past this size."},
    {"limits.message_parts", AT(limits.message_parts), FIELD_NUMBER, RANGE(1, 1e8), .initial = "400000",
     .help = "A message of more parts is refused."},
    {"limits.output_bytes", AT(request.max_output_bytes), FIELD_BYTES, RELOADS, LIBRARY, RANGE(1e3, 1e15),
     .unset = "none", .initial = "24 GB", .help = "A frame whose products are larger is dropped."},
    {"limits.clusters_per_row", AT(request.max_row_clusters), FIELD_NUMBER, RELOADS, LIBRARY,
     .steps = STEP_CLUSTER, RANGE(0, UINT32_MAX), .initial = "0",
     .help = "The most clusters that a row may have. A row with more keeps its earliest, and the rest are "
             "counted as lost. 0 is no limit."},
    {"limits.compressed_clusters", AT(request.decompression.max_clusters), FIELD_NUMBER, RELOADS, LIBRARY,
     .steps = STEP_DECOMPRESS | STEP_READ_CTF, .may_be_idle = true, RANGE(1, TPCD_MOST_CLUSTERS),
     .help = "A flat buffer or CTF that holds more clusters than this is refused. A small one can hold "
             "many, because arrays may overlap or be constant."},
    {"limits.seeding_pairs", AT(request.seeding.max_pairs), FIELD_NUMBER, RELOADS, LIBRARY,
     .steps = STEP_SEED, .may_be_idle = true, RANGE(1, UINT32_MAX),
     .help = "A frame is dropped if seeding would try more pairs than this for each cluster of a sector, on "
             "average."},
    {"limits.drain_time", AT(limits.drain_time), FIELD_SECONDS, RELOADS, RANGE(1e-3, 3600), .initial = "5 s",
     .help = "How long results may wait for a consumer after SIGTERM."},
    {"limits.stall_time", AT(limits.stall_time), FIELD_SECONDS, RELOADS, RANGE(1e-3, 86400),
     .initial = "60 s", .help = "An engine that spends longer than this on one frame counts as stuck."},

    {CLUSTERING(qmax_cutoff), FIELD_NUMBER, RELOADS, LIBRARY, .steps = STEP_CLUSTER, RANGE(0, 255),
     .o2_name = "GPU_rec_tpc.cfQMaxCutoff", .help = "A peak must be above this charge, in ADC counts."},
    {CLUSTERING(peak_rule), FIELD_CHOICE, RELOADS, LIBRARY, .steps = STEP_CLUSTER, .choices = peak_rules,
     .help = "How a peak is compared with `qmax_cutoff`. `whole_adc` ignores the fraction of an ADC count. "
             "`fractional_2024` includes it, as O2 did until November 2024."},
    {CLUSTERING(qtot_cutoff), FIELD_NUMBER, RELOADS, LIBRARY, .steps = STEP_CLUSTER, RANGE(0, 255),
     .o2_name = "GPU_rec_tpc.cfQTotCutoff", .help = "A cluster's total charge must be above this."},
    {CLUSTERING(qmax_cutoff_single_time), FIELD_NUMBER, RELOADS, LIBRARY, .steps = STEP_CLUSTER,
     RANGE(0, 255), .o2_name = "GPU_rec_tpc.cfQMaxCutoffSingleTime",
     .help = "The peak of a cluster that lies in one time bin must be above this charge."},
    {CLUSTERING(qmax_cutoff_single_pad), FIELD_NUMBER, RELOADS, LIBRARY, .steps = STEP_CLUSTER, RANGE(0, 255),
     .o2_name = "GPU_rec_tpc.cfQMaxCutoffSinglePad",
     .help = "The peak of a cluster that lies on one pad must be above this charge."},
    {CLUSTERING(inner_threshold), FIELD_NUMBER, RELOADS, LIBRARY, .steps = STEP_CLUSTER, RANGE(0, 255),
     .o2_name = "GPU_rec_tpc.cfInnerThreshold",
     .help = "A cluster extends beyond a cell next to its peak only if that cell is above this charge."},
    {CLUSTERING(min_split), FIELD_NUMBER, RELOADS, LIBRARY, .steps = STEP_CLUSTER, RANGE(0, 255),
     .o2_name = "GPU_rec_tpc.cfMinSplitNum",
     .help = "A cluster is flagged as split when it shares this many cells."},
    {CLUSTERING(dip_absolute), FIELD_NUMBER, RELOADS, LIBRARY, .steps = STEP_CLUSTER, RANGE(0, 255),
     .o2_name = "GPU_rec_tpc.cfNoiseSuppressionEpsilon",
     .help = "A peak near a higher peak is kept only if the dip between them is deeper than this, in ADC "
             "counts."},
    {CLUSTERING(dip_relative), FIELD_NUMBER, RELOADS, LIBRARY, .steps = STEP_CLUSTER, RANGE(0, 255),
     .o2_name = "GPU_rec_tpc.cfNoiseSuppressionEpsilonRelative",
     .help = "A peak near a higher peak is kept only if the dip between them is deeper than this many "
             "255ths of the lower peak. `dip_absolute` applies too."},
    {CLUSTERING(time_shift), FIELD_REAL, RELOADS, LIBRARY, .steps = STEP_CLUSTER,
     RANGE(-TPCD_MAX_TIME_SHIFT, TPCD_MAX_TIME_SHIFT),
     .o2_name = "GPU_rec_tpc.clustersShiftTimebinsClusterizer",
     .help = "Time bins to subtract from every cluster's time. A cluster whose time would be negative is "
             "dropped."},
    {CLUSTERING(time_cut), FIELD_INTEGER, RELOADS, LIBRARY, .steps = STEP_CLUSTER, TIME_CUT,
     .help = "If positive, the cluster finder leaves out the samples of pages after this time bin. It then "
             "refuses digits, since O2 does not cut them."},
    {CLUSTERING(edge_rule), FIELD_CHOICE, RELOADS, LIBRARY, .steps = STEP_CLUSTER, .choices = edge_rules,
     .o2_name = "GPU_rec_tpc.cfEdgeTwoPads",
     .help = "Which clusters are flagged as lying at a row's edge. `outermost` is O2's rule since 2025, "
             "with O2's key at 0. `two_pads_2024` is O2's rule of 2024. `two_pads` stands for O2's key at "
             "1, and has not been compared with O2."},
    {CLUSTERING(noisy_per_mille), FIELD_NUMBER, RELOADS, LIBRARY, .steps = STEP_CLUSTER, RANGE(0, 65535),
     .o2_name = "GPU_rec_tpc.maxTimeBinAboveThresholdIn1000Bin",
     .help = "A pad with charge in this many of 1000 time bins is noisy and has no peaks. 0 turns this "
             "test off."},
    {CLUSTERING(noisy_run), FIELD_NUMBER, RELOADS, LIBRARY, .steps = STEP_CLUSTER, RANGE(0, 65535),
     .o2_name = "GPU_rec_tpc.maxConsecTimeBinAboveThreshold",
     .help = "A pad with charge in this many consecutive time bins is noisy and has no peaks. 0 turns this "
             "test off."},
    {CLUSTERING(noisy_saturation), FIELD_NUMBER, RELOADS, LIBRARY, .steps = STEP_CLUSTER, RANGE(0, 65535),
     .o2_name = "GPU_rec_tpc.noisyPadSaturationThreshold",
     .help = "A pad that reaches this charge counts as saturated, not as noisy. With 0, no pad counts as "
             "saturated."},
    {CLUSTERING(noisy_first_only), FIELD_SWITCH, RELOADS, LIBRARY, .steps = STEP_CLUSTER,
     .o2_name = "GPU_rec_tpc.noisyPadsQuickCheck",
     .help = "Look for noisy pads only in the frame's first window."},
    {CLUSTERING(noisy_every_pad), FIELD_SWITCH, RELOADS, LIBRARY, .steps = STEP_CLUSTER,
     .help = "Test every pad for noise. Until 2025, O2 left 458 pads of each sector untested."},
    {CLUSTERING(noisy_overlap), FIELD_SWITCH, RELOADS, LIBRARY, .steps = STEP_CLUSTER,
     .help = "The noisy-pad test also looks at the 8 time bins to either side of a window. Until 2025, O2 "
             "did not."},
    {CLUSTERING(fragment), FIELD_NUMBER, RELOADS, LIBRARY, .steps = STEP_CLUSTER,
     RANGE(TPCD_MIN_FRAGMENT, TPCD_MAX_FRAGMENT), .step = 8,
     .o2_name = "GPU_proc.overrideClusterizerFragmentLen",
     .help = "The time bins in a window of the noisy-pad test. O2 uses 4000 on a GPU and 1000 on a CPU."},
    {"clustering.gain", AT(gain_path), FIELD_PATH, RELOADS, LIBRARY, .steps = STEP_CLUSTER, .unset = "none",
     .initial = "none",
     .help = "A map of gains or dead pads: a table of sector, row, pad and value, a .npy array, or bare "
             "float32."},
    {"clustering.gain_values", AT(gain_values), FIELD_CHOICE, RELOADS, LIBRARY, .steps = STEP_CORRECT_GAIN,
     .choices = gain_meanings, .initial = "auto",
     .help = "Whether the values in `clustering.gain` are gains or corrections, their inverse. `auto` "
             "decides by the name of a table's column. For a bare array, .npy or float32, this must be "
             "set."},

    {DECOMPRESSION(time_shift), FIELD_REAL, RELOADS, LIBRARY, .steps = STEP_DECOMPRESS,
     RANGE(-MAX_BINS, MAX_BINS), .o2_name = "GPU_rec_tpc.clustersShiftTimebins",
     .help = "Time bins to add to every cluster's time. A cluster that would leave the frame stays at the "
             "frame's edge."},
    {DECOMPRESSION(time_cut), FIELD_INTEGER, RELOADS, LIBRARY, .steps = STEP_DECOMPRESS, TIME_CUT,
     .help = "If positive, clusters at or after this time bin are dropped, after the shift."},
    {DECOMPRESSION(bz), FIELD_REAL, RELOADS, LIBRARY, .steps = STEP_DECOMPRESS, RANGE(-MAX_FIELD, MAX_FIELD),
     FROM_HEADER,
     .help = "The magnetic field in kG, for buffers that do not state it. A buffer that has tracks and "
             "states a different field is refused."},
    {DECOMPRESSION(max_time_bin), FIELD_INTEGER, RELOADS, LIBRARY, .steps = STEP_DECOMPRESS, RANGE(0, 262143),
     FROM_HEADER,
     .help = "The frame's last time bin, for buffers that do not state it. 0 is no limit. A buffer that "
             "has tracks and states a different last bin is refused."},
    {"decompression.dictionary", AT(dictionary_path), FIELD_PATH, RELOADS, LIBRARY, .steps = STEP_READ_CTF,
     .unset = "none", .initial = "none",
     .help = "The external dictionary that CTFs from before October 2023 need: a .root or .ctfdict file."},

    {SEEDING(drift_velocity), FIELD_REAL, RELOADS, LIBRARY, .steps = STEP_SEED | STEP_POSITION,
     RANGE(0.001, 2), .help = "The drift velocity, in cm per time bin."},
    {SEEDING(t0), FIELD_REAL, RELOADS, LIBRARY, .steps = STEP_SEED | STEP_POSITION, RANGE(-1e5, 1e5),
     .help = "The offset of the drift time, in time bins."},
    {SEEDING(drift_length), FIELD_REAL, RELOADS, LIBRARY, .steps = STEP_SEED, RANGE(100, 1000),
     .help = "The drift length in cm, which sets the size of each row's grid. O2 of 2024 had 249.725."},
    {SEEDING(search_area), FIELD_REAL, RELOADS, LIBRARY, .steps = STEP_SEED, RANGE(0, 1000),
     .o2_name = "GPU_rec_tpc.neighboursSearchArea",
     .help = "Half the width of the window in which a cluster looks for its neighbours, in cm."},
    {SEEDING(search_dzdr), FIELD_REAL, RELOADS, LIBRARY, .steps = STEP_SEED, RANGE(0, 1000),
     .o2_name = "GPU_rec_tpc.searchWindowDZDR",
     .help = "The steepest slope dz/dr at which neighbours are searched for. With 0 the window points at z "
             "= 0, which suits only triggered data."},

    {"compression.rounding", AT(request.compression.rounds), FIELD_SWITCH, RELOADS, LIBRARY,
     .steps = STEP_COMPRESS,
     .help = "Round charges and widths as O2 does. Without rounding, compression loses nothing."},
    {"compression.charge_bits", AT(request.compression.charge_bits), FIELD_NUMBER, RELOADS, LIBRARY,
     .steps = STEP_ROUND, RANGE(0, 16), .o2_name = "GPU_rec_tpc.sigBitsCharge",
     .help = "The significant bits of a charge that rounding keeps. 0 keeps all."},
    {"compression.width_bits", AT(request.compression.width_bits), FIELD_NUMBER, RELOADS, LIBRARY,
     .steps = STEP_ROUND, RANGE(0, 16), .o2_name = "GPU_rec_tpc.sigBitsWidth",
     .help = "The significant bits of a width that rounding keeps. 0 keeps all."},
    {"compression.tracks", AT(request.compression.uses_tracks), FIELD_SWITCH, RELOADS, LIBRARY,
     .steps = STEP_COMPRESS,
     .help = "Seed the clusters, and store chains of links as tracks where that lowers the entropy."},
    {"compression.bz", AT(request.compression.bz), FIELD_REAL, RELOADS, LIBRARY, .steps = STEP_COMPRESS,
     RANGE(-MAX_FIELD, MAX_FIELD), .unset = "auto", .unset_number = TPCD_UNKNOWN,
     .help = "The magnetic field in kG. O2 must be configured with the same field. `auto` keeps the field "
             "of compressed input, and is -5.00668 for other input."},
    {0},
};
