# Needs Debian's libimage-exiftool-perl.
prepare() {
    mkdir -p photos && perl "$HERE"/inputs/one_pixel.pl > dot.png
    for n in $(seq 300); do cp dot.png photos/$n.png; done
    exiftool -q -overwrite_original -Artist=Ann -XMP:Subject=one -XMP:Subject=two -GPSLatitude=48.85 -FNumber=2.8 photos
}

run() {
    $PERL /usr/bin/exiftool -q -json -G1 --System:all -fileOrder4 FileName photos
}
