package io.hotblock.storage.disk;

import io.hotblock.platform.problem.Refusal;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Describes block devices from what the kernel publishes, without opening them. */
final class Sysfs {
    /** Sysfs counts in these, whatever the device's own sector size. */
    private static final int SECTOR_BYTES = 512;

    private static final int S_IFMT = 0xf000;
    private static final int S_IFBLK = 0x6000;

    private static final Path MOUNTS = Path.of("/proc/self/mountinfo");
    private static final Path UDEV_DATA = Path.of("/run/udev/data");

    private final Path root;

    Sysfs(Path root) {
        this.root = root;
    }

    /** The usual path of each block device. */
    List<Path> nodes() {
        return list(root.resolve("class/block")).stream().map(Sysfs::node).toList();
    }

    static boolean isBlockDevice(int mode) {
        return (mode & S_IFMT) == S_IFBLK;
    }

    /** Splits a {@code dev_t} as glibc's {@code major} and {@code minor} do. */
    static String number(long rdev) {
        long major = ((rdev >>> 8) & 0xfff) | ((rdev >>> 32) & 0xfffff000L);
        long minor = (rdev & 0xff) | ((rdev >>> 12) & 0xffffff00L);
        return major + ":" + minor;
    }

    Device describe(String path, String number) throws IOException {
        Path self = folderOf(path, number).toRealPath();
        Optional<String> partition = read(self, "partition");
        Path whole = partition.isPresent() ? self.getParent() : self;
        String wholeNumber = read(whole, "dev").orElse(number);
        if (read(whole, "queue/zoned").equals(Optional.of("host-managed"))) {
            String cause = " is a host-managed zoned drive (SMR or ZNS), which takes writes only in order.";
            throw Refusal.conflict("zoned-disk", path + cause + " Hotblock needs a drive that can be written anywhere.")
                    .onField("path");
        }
        var hardware = new Disk.Hardware(
                partition.isPresent() ? DiskKind.PARTITION : DiskKind.DEVICE,
                read(whole, "device/model").orElse(null),
                serial(whole, wholeNumber).orElse(null),
                (partition.isPresent() ? partitionUuid(self, number) : wholeId(whole)).orElse(null));
        return new Device(
                path,
                sizeBytes(self),
                media(whole),
                hardware,
                place(self),
                beneath(whole).toList(),
                arrival(number, whole),
                holder(self).orElse(null),
                drive(partition.isPresent() ? node(whole).toString() : path, whole),
                bay(whole).orElse(null));
    }

    boolean seemsUnchanged(Device last, String number) throws IOException {
        Path self = folderOf(last.path(), number);
        Path whole = last.hardware().kind() == DiskKind.PARTITION ? self.resolve("..") : self;
        return arrival(number, whole).equals(last.arrival()) && sizeBytes(self) == last.sizeBytes();
    }

    Optional<Path> locateLight(Bay bay) {
        return list(root.resolve("class/enclosure")).stream()
                .filter(enclosure -> enclosureId(enclosure).equals(bay.enclosure()))
                .map(enclosure -> enclosure.resolve(bay.component()).resolve("locate"))
                .filter(Files::isRegularFile)
                .findFirst();
    }

    /** Podman hides {@code dev/block}, and a container may give a device another name than the kernel's. */
    private Path folderOf(String path, String number) throws IOException {
        Path byNumber = root.resolve("dev/block").resolve(number);
        if (Files.isDirectory(byNumber)) {
            return byNumber;
        }
        Path all = root.resolve("class/block");
        Predicate<Path> isIt = folder -> read(folder, "dev").equals(Optional.of(number));
        return Optional.of(all.resolve(Path.of(path).getFileName()))
                .filter(isIt)
                .or(() -> list(all).stream().filter(isIt).findAny())
                .orElseThrow(() -> new NoSuchFileException(byNumber.toString()));
    }

    private static Optional<String> serial(Path whole, String number) {
        return read(whole, "device/serial", "serial")
                .or(() -> value(UDEV_DATA.resolve("b" + number), "E:ID_SERIAL_SHORT="));
    }

    private static Media media(Path whole) {
        return read(whole, "queue/rotational").filter("0"::equals).isPresent() ? Media.SSD : Media.HDD;
    }

    private static Drive drive(String path, Path whole) {
        return new Drive(
                path,
                sizeBytes(whole),
                read(whole, "queue/write_cache").map("write back"::equals).orElse(null));
    }

    private static String arrival(String number, Path whole) {
        return number + "/" + read(whole, "diskseq").orElse("");
    }

    /** The kernel answers for {@code slot} and {@code id} from memory. A bay's other attributes ask the enclosure. */
    private static Optional<Bay> bay(Path whole) {
        for (Path link : list(whole.resolve("device"))) {
            if (link.getFileName().toString().startsWith("enclosure_device:")) {
                try {
                    Path component = link.toRealPath();
                    String name = component.getFileName().toString();
                    // A bay that its enclosure does not name goes by its index, which need not be its number.
                    String slot = name.matches("\\d+")
                            ? "Slot " + read(component, "slot").orElse(name)
                            : name.strip();
                    String enclosure = enclosureId(component.getParent());
                    return Optional.of(new Bay(enclosure, name, slot + " of enclosure " + enclosure));
                } catch (IOException gone) {
                    return Optional.empty();
                }
            }
        }
        return Optional.empty();
    }

    private static String enclosureId(Path enclosure) {
        return read(enclosure, "id").orElse(enclosure.getFileName().toString());
    }

    private static Path node(Path device) {
        return Path.of("/dev", device.getFileName().toString().replace('!', '/'));
    }

    private static long sizeBytes(Path device) {
        return read(device, "size").map(Long::parseLong).orElse(0L) * SECTOR_BYTES;
    }

    private static Optional<String> wholeId(Path whole) {
        return read(whole, "wwid", "device/wwid", "md/uuid", "dm/uuid");
    }

    private static Path whole(Path device) {
        return read(device, "partition").isPresent() ? device.resolve("..") : device;
    }

    private List<String> place(Path device) {
        Path whole = whole(device);
        String id = wholeId(whole).or(() -> read(whole, "dev")).orElse(whole.toString());
        List<String> place = new ArrayList<>(loopPlace(whole).orElse(List.of(id)));
        read(device, "partition").ifPresent(index -> place.add("partition " + index));
        return List.copyOf(place);
    }

    private Stream<List<String>> beneath(Path whole) {
        return list(whole.resolve("slaves")).stream()
                .flatMap(part -> Stream.concat(Stream.of(place(part)), beneath(whole(part))));
    }

    private Optional<List<String>> loopPlace(Path whole) {
        try {
            Optional<String> file = read(whole, "loop/backing_file");
            if (file.isEmpty()) {
                return Optional.empty();
            }
            Map<String, Object> stat = Files.readAttributes(Path.of(file.get()), "unix:mode,rdev,fileKey");
            List<String> place = new ArrayList<>(
                    isBlockDevice((int) stat.get("mode"))
                            ? place(folderOf(file.get(), number((long) stat.get("rdev"))))
                            : List.of(String.valueOf(stat.get("fileKey"))));
            read(whole, "loop/offset").filter(offset -> !offset.equals("0")).ifPresent(at -> place.add("offset " + at));
            return Optional.of(place);
        } catch (IOException | InvalidPathException e) {
            // The file is deleted or out of sight, so no other path leads to it.
            return Optional.empty();
        }
    }

    /** Only recent kernels publish it; udev has always kept it. */
    private static Optional<String> partitionUuid(Path self, String number) {
        return value(self.resolve("uevent"), "PARTUUID=")
                .or(() -> value(UDEV_DATA.resolve("b" + number), "E:ID_PART_ENTRY_UUID="));
    }

    private static Optional<String> holder(Path device) {
        String number = read(device, "dev").orElse("");
        return list(device.resolve("holders")).stream()
                .map(holder -> "is held by " + describeHolder(holder))
                .findFirst()
                .or(() -> lines(MOUNTS)
                        .map(mount -> mount.split(" ", 6))
                        .filter(mount -> mount[2].equals(number))
                        .map(mount -> "is mounted at " + mount[4])
                        .findFirst())
                .or(() -> list(device).stream()
                        .filter(child ->
                                Files.isRegularFile(child.resolve("partition")) && !Files.isSymbolicLink(child))
                        .flatMap(part ->
                                holder(part)
                                        .map(held -> "has a partition, %s, that %s".formatted(node(part), held))
                                        .stream())
                        .findFirst());
    }

    private static String describeHolder(Path holder) {
        Optional<String> name = read(holder, "dm/name");
        if (name.isEmpty()) {
            return (Files.isDirectory(holder.resolve("md")) ? "the md array " : "the device ") + node(holder);
        }
        String kind = switch (read(holder, "dm/uuid").orElse("").split("-", 2)[0]) {
            case "LVM" -> "LVM volume";
            case "mpath" -> "multipath device";
            case "CRYPT" -> "encrypted volume";
            default -> "device";
        };
        return "the %s /dev/mapper/%s".formatted(kind, name.get());
    }

    /** The first of these attributes that the device has. */
    private static Optional<String> read(Path device, String... attributes) {
        return Stream.of(attributes)
                .flatMap(attribute -> lines(device.resolve(attribute)))
                .map(String::strip)
                .filter(line -> !line.isEmpty())
                .findFirst();
    }

    private static Optional<String> value(Path file, String prefix) {
        return lines(file)
                .filter(line -> line.startsWith(prefix))
                .map(line -> line.substring(prefix.length()))
                .findFirst();
    }

    /** Attributes differ by driver, and vanish with their device. */
    private static Stream<String> lines(Path file) {
        try {
            return new String(Files.readAllBytes(file), StandardCharsets.UTF_8).lines();
        } catch (IOException e) {
            return Stream.empty();
        }
    }

    private static List<Path> list(Path folder) {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.sorted().toList();
        } catch (IOException e) {
            return List.of();
        }
    }
}
